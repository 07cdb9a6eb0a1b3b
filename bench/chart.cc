#include <algorithm>

#include "bench/report.h"

namespace gcsink::bench {
namespace {

constexpr int chart_width = 760;
constexpr int label_width = 260;
constexpr int longest_bar = 430;
constexpr int heading_height = 64;
constexpr int row_height = 28;

// The background is opaque, so that the chart can be read on a dark page.
constexpr std::string_view frame =
    R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="{0}" height="{1}" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">CPU seconds to archive {2} events</text>
<text x="16" y="46" fill="#59636e">Less is better. A bar is the median; its line spans the runs.</text>
{3}</svg>
)";

constexpr std::string_view row = R"svg(<g transform="translate({0} {1})">
<text x="-10" y="14" text-anchor="end">{2}</text>
<rect width="{3:.1f}" height="19" fill="{4}"/>
<path d="M{5:.1f} 9.5H{6:.1f}" stroke="#1f2328"/>
<text x="{6:.1f}" dx="6" y="14">{7:.2f}</text>
</g>
)svg";

std::string_view colour_of(const Scenario& scenario) {
  const std::string& name = scenario.name;
  const bool is_peer =
      name.starts_with("zlib") || name.starts_with("fluent-bit") || name == "fluentd-reference";
  return is_peer ? "#afb8c1" : "#4c9be8";
}

}  // namespace

std::string cpu_chart(const std::vector<Outcome>& outcomes, std::size_t events) {
  std::vector<std::pair<const Scenario*, Spread>> bars;
  double longest = 0;
  for (const auto& [scenario, samples] : outcomes) {
    if (!scenario.is_charted) continue;
    const Spread cpu = spread_of(samples, [](const Sample& sample) { return *sample.cpu_seconds; });
    bars.emplace_back(&scenario, cpu);
    longest = std::max(longest, cpu.most);
  }
  std::ranges::sort(bars, {}, [](const auto& bar) { return bar.second.median; });

  std::string rows;
  int top = heading_height;
  for (const auto& [scenario, cpu] : bars) {
    const double scale = longest_bar / longest;
    rows += fmt::format(row, label_width, top, scenario->title, cpu.median * scale,
                        colour_of(*scenario), cpu.least * scale, cpu.most * scale, cpu.median);
    top += row_height;
  }
  return fmt::format(frame, chart_width, top + row_height / 4, fmt::group_digits(events), rows);
}

}  // namespace gcsink::bench
