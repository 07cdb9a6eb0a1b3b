#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gcsink {

std::string_view version();

std::string host_name();

// The variable's value, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

// How many cores this process may run on.
unsigned usable_cores();

}  // namespace gcsink
