#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "config/option_table.h"
#include "core/units.h"

namespace gcsink {

// Where a Fluentd with the same configuration keeps its chunks: `folder`/`prefix`<id>`suffix`, and
// the same in `workers_parent`/worker<n>`workers_child`.
struct FluentdLayout {
  std::string folder;
  std::string prefix;
  std::string suffix;
  std::string workers_parent;
  std::string workers_child;
};

struct BufferOptions {
  enum class Medium { memory, file };

  Medium medium = Medium::memory;
  // For a memory buffer, where chunks are set aside or saved at a stop; empty for nowhere.
  std::string folder;
  std::optional<FluentdLayout> fluentd;

  std::uint64_t chunk_limit_size = 8 * mib;
  std::uint64_t chunk_limit_records = std::numeric_limits<std::uint64_t>::max();
  double chunk_full_threshold = 0.95;
  std::uint64_t total_limit_size = 512 * mib;
  bool gzip = false;
  unsigned file_permission = 0644;
  unsigned dir_permission = 0755;
};

// What a <buffer> takes from the configuration around it.
struct BufferContext {
  std::optional<std::string> root_dir;
  std::optional<std::string> output_id;
  std::string state_folder;  // Becomes a memory buffer's `folder`.
  unsigned file_permission = 0644;
  unsigned dir_permission = 0755;
};

[[nodiscard]] Result<BufferOptions> read_buffer_options(const config::Section& buffer,
                                                        const BufferContext& context);

config::ManualEntry describe_buffer_options();

}  // namespace gcsink
