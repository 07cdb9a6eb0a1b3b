// The log of the kubelet and the other programs of Kubernetes, which is called klog.
#include "parse/parser_type.h"
#include "parse/parsers/pattern_parser.h"

namespace gcsink {
namespace {

constexpr std::string_view klog_pattern =
    R"re(^(?<severity>\w)(?<time>\d{4} \S*)\s+(?<pid>\d+)\s+(?<source>[^ \]]+)\] (?<message>(?m:.*)))re";

}  // namespace

ParserType kubernetes_parser() {
  return {"kubernetes",
          "The log of the kubelet and the control plane, as `severity`, `pid`, `source` and "
          "`message`.",
          reader_with_pattern(klog_pattern, "%m%d %H:%M:%S.%N")};
}

}  // namespace gcsink
