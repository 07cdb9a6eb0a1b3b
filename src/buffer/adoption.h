#pragma once

#include <cstddef>

#include "buffer/folder.h"
#include "buffer/options.h"

namespace gcsink {

// Rewrites the chunks that Fluentd left as sealed chunks of `folder`, under the same ids, and
// removes the originals. It may be killed at any point and run again. Returns how many it had to
// leave where they are, each with an error in the log.
std::size_t adopt_fluentd_chunks(const FluentdLayout& layout, const BufferFolder& folder);

}  // namespace gcsink
