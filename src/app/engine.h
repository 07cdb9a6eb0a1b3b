#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "app/blueprint.h"
#include "output/gcs_output.h"
#include "route/copy.h"
#include "route/router.h"

namespace gcsink {

// The real disk and clock, and Cloud Storage or the folder of --local.
Surroundings real_surroundings(const CommonArguments& arguments);

// The outputs and routes of a Blueprint, running. One thread at a time.
class Engine final : public Pipeline {
 public:
  Engine(Surroundings world, Metrics& metrics);

  // Starts, or changes over to another blueprint. Outputs that are the same in both go on; the
  // others stop, and their successors find their chunks. After an error the last blueprint runs.
  [[nodiscard]] Result<void> apply(const Blueprint& blueprint);

  // Uploads everything now, set-aside chunks too.
  void flush();

  // Returns how many chunks remain for the next start, or an error if events are lost.
  [[nodiscard]] Result<std::size_t> stop(Patience patience);

  Sink& entrance(std::string_view label) override;
  Result<void> commit() override;
  void rollback() override;
  TimePoint tick() override;

 private:
  struct Running {
    OutputPlan plan;
    std::shared_ptr<Output> output;
  };

  Result<void> change_to(const Blueprint& blueprint);
  Result<std::shared_ptr<Output>> start_output(const OutputPlan& plan);
  static Result<std::size_t> stop_outputs(const std::vector<Running>& outputs, Patience patience);
  std::shared_ptr<Sink> sink_for(const Target& target);
  Copy::OnSkipped skip_counter(const Target& store);

  Surroundings world_;
  Metrics& metrics_;
  Blueprint blueprint_;
  std::vector<Running> running_;
  std::shared_ptr<Output> unmatched_;
  std::map<std::string, std::shared_ptr<Router>> routers_;
  log::Throttle skips_;
};

// Starts the outputs, uploads all that their buffers hold, and stops them. It gives up after
// `patience` of failures, and returns how many chunks remain.
[[nodiscard]] Result<std::size_t> drain_outputs(Blueprint blueprint, const Surroundings& world,
                                                Metrics& metrics, Duration patience);

}  // namespace gcsink
