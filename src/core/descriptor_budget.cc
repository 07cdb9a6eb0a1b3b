#include "core/descriptor_budget.h"

#include <sys/resource.h>

#include <algorithm>

namespace gcsink {
namespace {

// For listeners, health checks, the event loop, the standard streams and the intake's files.
constexpr std::size_t descriptors_of_process = 64;
// Outputs seldom need all of theirs at once, so files and connections always get a sixteenth.
constexpr std::size_t least_part = 16;

std::size_t descriptors_beside(std::size_t taken) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t reserved = descriptors_of_process + taken;
  return std::max(limit.rlim_cur - std::min(reserved, limit.rlim_cur), limit.rlim_cur / least_part);
}

}  // namespace

std::size_t DescriptorBudget::for_files() const { return descriptors_beside(of_outputs) / 3 * 2; }

std::size_t DescriptorBudget::for_connections() const {
  return descriptors_beside(of_outputs + of_files);
}

}  // namespace gcsink
