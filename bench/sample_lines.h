#pragma once

#include <string>
#include <vector>

#include "core/result.h"

namespace gcsink::bench {

// What one application logs. It has at least one line.
struct AppLog {
  std::string name;
  std::vector<std::string> lines;
};

// Made-up logs of four applications, the same every time.
std::vector<AppLog> invent_logs();

// One application for each *.log file in the folder.
[[nodiscard]] Result<std::vector<AppLog>> read_logs(const std::string& folder);

}  // namespace gcsink::bench
