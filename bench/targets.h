// The figures that the scenarios should reach.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/sample.h"

namespace gcsink::bench {

struct Target {
  enum class Bound { at_most, at_least, none };

  std::string title;
  std::string scenario;
  std::function<double(const Sample&)> figure;
  // If there is one, the figure is divided by its median in this scenario.
  std::string baseline;
  double limit = 0;
  Bound bound = Bound::at_most;
};

std::vector<Target> all_targets();

}  // namespace gcsink::bench
