// The text of a load, for what is measured without the daemon.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "bench/sample_lines.h"
#include "format/formatter.h"

namespace gcsink::bench {

[[nodiscard]] Result<config::Section> match_section(std::string_view content);

[[nodiscard]] Result<std::unique_ptr<Formatter>> formatter_of_type(std::string_view type);

// What the daemon stores of a load in the json format, before compression.
[[nodiscard]] Result<Bytes> json_text(const std::vector<AppLog>& logs, std::size_t events);

}  // namespace gcsink::bench
