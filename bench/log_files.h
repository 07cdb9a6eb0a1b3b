// The files of the `tail` scenarios. Each event holds "seq=" and its number, from 0.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "bench/sample_lines.h"

namespace gcsink::bench {

// One file for each application, as containerd writes them.
void write_container_logs(const std::vector<AppLog>& logs, std::size_t events,
                          const std::string& folder);

// After every twentieth event there is a request for /healthz, which has no number.
void write_access_log(std::size_t events, const std::string& folder);

}  // namespace gcsink::bench
