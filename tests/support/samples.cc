#include "support/samples.h"

#include <nlohmann/json.hpp>

#include "config/parser.h"
#include "support/results.h"

namespace gcsink::test {

std::string packed(std::string_view json) {
  std::string bytes;
  nlohmann::ordered_json::to_msgpack(nlohmann::ordered_json::parse(json), bytes);
  return bytes;
}

config::Section section(std::string_view name, std::string_view content) {
  const std::string text =
      fmt::format("<{}>\n{}\n</{}>\n", name, content, name.substr(0, name.find(' ')));
  return must(config::parse(text, "test.conf")).sections.front();
}

}  // namespace gcsink::test
