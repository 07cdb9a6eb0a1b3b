// Senders choose tags and fields, so these make any value fit into an object's name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gcsink {

inline constexpr std::size_t longest_object_name = 1024;

// Percent-encodes a leading slash, the dots of a `.` or `..` segment, control bytes and invalid
// UTF-8. Everything else stays.
std::string escape_name_value(std::string_view value);

// The start of a value that is longer than `limit`, and a hash of all of it.
std::string shorten_name_value(std::string_view value, std::size_t limit);

}  // namespace gcsink
