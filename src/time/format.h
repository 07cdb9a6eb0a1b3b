#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "time/zone.h"

namespace gcsink {

// Ruby's Time#strftime, with its flags and widths. An unknown code stays as it is typed.
std::string format_time(std::string_view format, std::int64_t unix_seconds,
                        std::uint32_t nanoseconds, const TimeZone& zone);

// The codes that one such as %F is short for. Empty for any other letter.
std::string_view spelled_out(char letter);

// The length of the strftime code that `text` starts with, or 0. "%%" is a code.
std::size_t time_code_length(std::string_view text);

}  // namespace gcsink
