#include "bench/log_files.h"

#include <fmt/format.h>

#include <fstream>

#include "bench/requests.h"

namespace gcsink::bench {
namespace {

constexpr std::size_t events_per_second = 200;

}  // namespace

void write_container_logs(const std::vector<AppLog>& logs, std::size_t events,
                          const std::string& folder) {
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): runs must be comparable.
  constexpr std::size_t nanoseconds_apart = 1'000'000'000 / events_per_second;
  std::size_t number = 0;
  for (std::size_t app = 0; app < logs.size(); ++app) {
    const auto& [name, lines] = logs[app];
    std::ofstream file(fmt::format("{}/{}.log", folder, name));
    for (std::size_t line = 0; number < events * (app + 1) / logs.size(); ++line, ++number) {
      const std::size_t second = line / events_per_second;
      file << fmt::format(
          "2024-01-01T{:02}:{:02}:{:02}.{:09}Z stdout F seq={} {}\n", second / 3600 % 24,
          second / 60 % 60, second % 60,
          line % events_per_second * nanoseconds_apart + random() % nanoseconds_apart, number,
          lines[line % lines.size()]);
    }
  }
}

void write_access_log(std::size_t events, const std::string& folder) {
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): runs must be comparable.
  const Request probe{"10.0.0.1", "GET", "/healthz", "200", "2", "-", "kube-probe/1.30"};
  std::ofstream file(folder + "/access.log");
  for (std::size_t number = 0; number < events; ++number) {
    const std::size_t second = number / events_per_second;
    file << access_line(invent_request(number, random), second) << '\n';
    if (number % 20 == 0) file << access_line(probe, second) << '\n';
  }
}

}  // namespace gcsink::bench
