#pragma once

#include <string_view>

#include "core/clock.h"
#include "core/result.h"
#include "event/event.h"

namespace gcsink {

// Where events go. One thread drives all the sinks of a Pipeline.
class Sink {
 public:
  virtual ~Sink() = default;

  // Whether every output that `tag` leads to has room for another message, of whatever size.
  // An error, usually `full`, leaves nothing to roll back: hold the message and ask again later.
  [[nodiscard]] virtual Result<void> admit(std::string_view tag) = 0;

  // Takes the events provisionally. After an error, Pipeline::rollback() must follow.
  [[nodiscard]] virtual Result<void> append(const Batch& batch) = 0;
};

// All the outputs, which take events in transactions: any number of appends, then commit() or
// rollback(). So one sync covers many batches, and a failure in one output repeats no event in
// another.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  // The sink for a source's @label, or for the empty label. Valid until the transaction ends.
  [[nodiscard]] virtual Sink& entrance(std::string_view label) = 0;

  // Makes everything that was appended durable; only then may it be acknowledged.
  // On an error it has all been rolled back, and may be appended again later.
  [[nodiscard]] virtual Result<void> commit() = 0;
  virtual void rollback() = 0;

  // Between transactions: seals the chunks that are due, and says when to call again.
  // Call it after every commit too, which may have brought that time forward.
  virtual TimePoint tick() = 0;
};

}  // namespace gcsink
