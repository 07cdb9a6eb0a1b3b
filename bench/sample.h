#pragma once

#include <optional>

namespace gcsink::bench {

// What one run cost.
struct Sample {
  std::optional<double> cpu_seconds;
  std::optional<double> wall_seconds;
  std::optional<double> peak_mib;
  std::optional<double> stored_mib;
};

}  // namespace gcsink::bench
