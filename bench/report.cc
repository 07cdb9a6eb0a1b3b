#include "bench/report.h"

#include <algorithm>

namespace gcsink::bench {
namespace {

std::string spread_text(const Spread& spread) {
  const int decimals = spread.median >= 10     ? 1
                       : spread.median >= 2    ? 2
                       : spread.median >= 0.01 ? 3
                                               : 5;
  const auto text = [&](double value) { return fmt::format("{:.{}f}", value, decimals); };
  if (text(spread.least) == text(spread.most)) return text(spread.median);
  return fmt::format("{} ({}–{})", text(spread.median), text(spread.least), text(spread.most));
}

std::string cost_cell(const std::vector<Sample>& samples, std::optional<double> Sample::* cost) {
  if (!(samples.front().*cost)) return "";
  return spread_text(spread_of(samples, [&](const Sample& sample) { return *(sample.*cost); }));
}

std::optional<Spread> figure_in(const std::vector<Outcome>& outcomes, const std::string& scenario,
                                const Target& target) {
  for (const Outcome& outcome : outcomes) {
    if (outcome.scenario.name == scenario) return spread_of(outcome.samples, target.figure);
  }
  return std::nullopt;
}

std::optional<Spread> measure(const std::vector<Outcome>& outcomes, const Target& target) {
  const auto own = figure_in(outcomes, target.scenario, target);
  if (!own || target.baseline.empty()) return own;
  const auto baseline = figure_in(outcomes, target.baseline, target);
  if (!baseline) return std::nullopt;
  const double unit = baseline->median;
  return Spread{own->least / unit, own->median / unit, own->most / unit};
}

std::string verdict_cells(const Target& target, double median) {
  if (target.bound == Target::Bound::none) return "none | ";
  const bool is_ceiling = target.bound == Target::Bound::at_most;
  const bool met = is_ceiling ? median <= target.limit : median >= target.limit;
  return fmt::format("at {} {} | {}", is_ceiling ? "most" : "least", target.limit,
                     met ? "yes" : "**no**");
}

}  // namespace

Spread spread_of(const std::vector<Sample>& samples,
                 const std::function<double(const Sample&)>& figure) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), figure);
  std::ranges::sort(values);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return {values.front(), median, values.back()};
}

std::string cost_table(const std::vector<Outcome>& outcomes) {
  std::string table =
      "| Scenario | Runs | CPU, s | Wall, s | Peak memory, MiB | Stored, MiB |\n"
      "|---|--:|--:|--:|--:|--:|\n";
  for (const auto& [scenario, samples] : outcomes) {
    table += fmt::format("| {} | {} |", scenario.title, samples.size());
    for (const auto cost :
         {&Sample::cpu_seconds, &Sample::wall_seconds, &Sample::peak_mib, &Sample::stored_mib}) {
      table += fmt::format(" {} |", cost_cell(samples, cost));
    }
    table += '\n';
  }
  return table;
}

std::string target_table(const std::vector<Outcome>& outcomes, const std::vector<Target>& targets) {
  std::string table = "| Figure | Measured | Target | Met |\n|---|--:|---|---|\n";
  for (const Target& target : targets) {
    if (const auto spread = measure(outcomes, target)) {
      table += fmt::format("| {} | {} | {} |\n", target.title, spread_text(*spread),
                           verdict_cells(target, spread->median));
    }
  }
  return table;
}

}  // namespace gcsink::bench
