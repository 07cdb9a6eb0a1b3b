#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "config/option_table.h"
#include "core/bytes.h"
#include "event/event.h"

namespace gcsink {

// Turns events into the bytes that Fluentd would store. One thread at a time.
class Formatter {
 public:
  virtual ~Formatter() = default;

  // Appends to `out`. Every event has a text, so this cannot fail.
  virtual void format(std::string_view tag, const Event& event, Bytes& out) = 0;
};

// Reads the <format> and <inject> sections of a <match>.
[[nodiscard]] Result<std::unique_ptr<Formatter>> read_formatter(const config::Section& match,
                                                                std::string_view default_type);

std::vector<config::ManualEntry> describe_formats();

}  // namespace gcsink
