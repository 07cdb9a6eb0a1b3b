#include "route/router.h"

#include <algorithm>

namespace gcsink {
namespace {

// Past these limits a tag is still routed, by matching it again.
constexpr std::size_t most_known_tags = 4096;
constexpr std::size_t longest_known_tag = 512;

}  // namespace

void Router::add(TagPattern pattern, std::shared_ptr<Sink> sink) {
  rules_.push_back({std::move(pattern), std::move(sink)});
  known_tags_.clear();
}

Sink& Router::sink_for(std::string_view tag) {
  if (const auto known = known_tags_.find(tag); known != known_tags_.end()) return *known->second;
  const auto rule =
      std::ranges::find_if(rules_, [tag](const Rule& each) { return each.pattern.matches(tag); });
  Sink& sink = rule == rules_.end() ? *unmatched_ : *rule->sink;
  if (known_tags_.size() == most_known_tags) known_tags_.clear();
  if (tag.size() <= longest_known_tag) known_tags_.emplace(tag, &sink);
  return sink;
}

}  // namespace gcsink
