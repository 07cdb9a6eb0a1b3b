#pragma once

#include <memory>

#include "core/file_system.h"

namespace gcsink {

// A file with no name that lives in memory, so a memory buffer's chunks are those of a file buffer
// in all but place.
std::shared_ptr<File> make_memory_file();

}  // namespace gcsink
