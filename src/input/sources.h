#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/option_table.h"
#include "input/intake.h"
#include "observe/metrics.h"

namespace gcsink {

struct SourceOptions;

// One <source> that has been read and found valid.
struct SourcePlan {
  std::string type;
  std::string id;     // Empty without an @id.
  std::string label;  // Empty without a @label.
  std::string fingerprint;
  config::Location location;
  std::shared_ptr<const SourceOptions> options;
};

// Validates, certificates too, and opens nothing.
[[nodiscard]] Result<SourcePlan> read_source(const config::Section& source);

std::vector<config::ManualEntry> describe_sources();

// The sources that run. One thread at a time may call it, and never the Intake's.
class Sources {
 public:
  Sources(Intake& intake, Metrics& metrics);
  Sources(const Sources&) = delete;
  ~Sources();

  // Starts or reloads. A source with an unchanged fingerprint keeps its connections.
  // The connections of the others end as in stop() before it returns. After an error, what ran
  // before is still running.
  [[nodiscard]] Result<void> apply(const std::vector<SourcePlan>& plans);

  // Stops listening, commits what has arrived even if the buffers are full, and acknowledges it.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace gcsink
