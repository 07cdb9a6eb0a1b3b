// Senders choose tags and fields, so these make any value fit into an object's name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "store/object_store.h"

namespace gcsink {

// With a hierarchical namespace, the limit for a name up to its last slash, and for what follows.
inline constexpr std::size_t longest_name_half = 512;

// False if such a bucket may refuse the name.
bool fits_hierarchy(std::string_view name);

// Percent-encodes a leading slash, the dots of a `.` or `..` segment, control bytes and invalid
// UTF-8. Everything else stays.
std::string escape_name_value(std::string_view value);

// The same, and every slash too.
std::string flatten_name_value(std::string_view value);

// The start of a value that is longer than `limit`, and a hash of all of it.
std::string shorten_name_value(std::string_view value, std::size_t limit);

}  // namespace gcsink
