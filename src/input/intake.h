#pragma once

#include <functional>
#include <memory>

#include "event/sink.h"

namespace gcsink {

// The one thread that drives the Pipeline: appends, commit and tick.
class Intake {
 public:
  explicit Intake(Pipeline& pipeline);
  Intake(const Intake&) = delete;
  // Stops and joins. Stop the sources first.
  ~Intake();

  // Runs `task` on that thread between transactions, then tick(). Blocks until it is done.
  void run(const std::function<void()>& task);
};

}  // namespace gcsink
