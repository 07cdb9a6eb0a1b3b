#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "event/sink.h"
#include "route/tag_pattern.h"

namespace gcsink {

// The <match> sections of one label. A tag goes to the first whose pattern it matches.
class Router : public Sink {
 public:
  explicit Router(std::shared_ptr<Sink> unmatched) : unmatched_(std::move(unmatched)) {}

  void add(TagPattern pattern, std::shared_ptr<Sink> sink);

  Result<void> admit(std::string_view tag) override { return sink_for(tag).admit(tag); }
  Result<void> append(const Batch& batch) override { return sink_for(batch.tag).append(batch); }

 private:
  struct Rule {
    TagPattern pattern;
    std::shared_ptr<Sink> sink;
  };

  Sink& sink_for(std::string_view tag);

  std::vector<Rule> rules_;
  std::shared_ptr<Sink> unmatched_;
  std::map<std::string, Sink*, std::less<>> known_tags_;
};

}  // namespace gcsink
