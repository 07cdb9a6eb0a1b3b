#include "support/project_paths.h"

namespace gcsink::test {

std::string source_path(std::string_view relative) {
  return std::string(GCSINK_SOURCE_DIR "/").append(relative);
}

std::string built_path(std::string_view relative) {
  return std::string(GCSINK_BUILD_DIR "/").append(relative);
}

}  // namespace gcsink::test
