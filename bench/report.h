#pragma once

#include <string>
#include <vector>

#include "bench/scenarios.h"
#include "bench/targets.h"

namespace gcsink::bench {

struct Outcome {
  Scenario scenario;
  std::vector<Sample> samples;
};

struct Spread {
  double least;
  double median;
  double most;
};

// There must be a sample.
Spread spread_of(const std::vector<Sample>& samples,
                 const std::function<double(const Sample&)>& figure);

// Markdown tables: what each scenario cost, and the targets that the outcomes can decide.
std::string cost_table(const std::vector<Outcome>& outcomes);
std::string target_table(const std::vector<Outcome>& outcomes, const std::vector<Target>& targets);

// SVG: the CPU time of the charted scenarios.
std::string cpu_chart(const std::vector<Outcome>& outcomes, std::size_t events);

}  // namespace gcsink::bench
