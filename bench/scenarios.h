// What the benchmark runs, and the figures that it should reach.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/load.h"
#include "bench/sample.h"

namespace gcsink::bench {

// The input of all runs. A load is prepared at its first use, before that run's clock starts.
struct Workbench {
  std::vector<AppLog> logs;
  std::size_t events = 0;
  std::string folder;
  std::map<LoadShape, Load> loads;
  Bytes text;
};

struct Scenario {
  std::string name;
  std::string title;
  std::function<Result<Sample>(Workbench&)> run;
  // Runs for tens of seconds, or mostly waits, and so varies little.
  bool is_long = false;
  // It stores the standard load, so it can be compared with the others that do.
  bool is_charted = false;
};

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

std::vector<Scenario> all_scenarios();
std::vector<Target> all_targets();

}  // namespace gcsink::bench
