// One function for each command of the program, each in a file of its own.
#pragma once

#include <optional>
#include <string>

#include "core/result.h"

namespace gcsink {

// What every command is told.
struct CommonArguments {
  std::string config_file;
  std::optional<std::string> local_folder;
};

// The daemon. It returns after SIGTERM or SIGINT. Call it before any thread is started.
[[nodiscard]] Result<void> run_command(const CommonArguments& arguments, bool dry_run);

// Succeeds only if the buffers end up empty. It gives up after `patience_seconds` of failures.
[[nodiscard]] Result<void> drain_command(const CommonArguments& arguments, double patience_seconds);

// Prints docs/configuration.md.
[[nodiscard]] Result<void> options_command();

}  // namespace gcsink
