#pragma once

#include <string>
#include <string_view>

namespace gcsink::test {

// Absolute paths in the checkout and in the build folder.
std::string source_path(std::string_view relative);
std::string built_path(std::string_view relative);

}  // namespace gcsink::test
