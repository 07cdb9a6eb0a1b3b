#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "event/sink.h"
#include "observe/metrics.h"

namespace gcsink {

// How long a stop keeps uploading. It goes on for as long as uploads advance.
struct Patience {
  Duration without_progress;
  Duration with_failures;

  // Leaves room in the ten seconds that container runtimes give by default.
  static constexpr Patience for_shutdown() { return {4s, 3s}; }
};

// The end of a route, and one party to the Pipeline's transactions. The intake's thread calls it.
class Output : public Sink {
 public:
  explicit Output(std::shared_ptr<OutputProbe> probe) : probe_(std::move(probe)) {}

  Result<void> append(const Batch& batch) final {
    ++provisional_batches_;
    provisional_events_ += batch.events.size();
    return take(batch);
  }

  // Every output syncs before any commits, and committing cannot fail.
  [[nodiscard]] virtual Result<void> sync() { return {}; }
  void commit() {
    probe_->batches_received += std::exchange(provisional_batches_, 0);
    probe_->events_received += provisional_events_;
    keep(std::exchange(provisional_events_, 0));
  }
  // Returns how many events it has given back.
  std::uint64_t rollback() {
    undo();
    provisional_batches_ = 0;
    return std::exchange(provisional_events_, 0);
  }

  // For events that were routed here and will not be offered again.
  void count_dropped(std::uint64_t events) {
    probe_->events_received += events;
    probe_->events_dropped += events;
  }

  // The rest is called between transactions.
  virtual TimePoint tick() { return never; }
  // Uploads everything now, set-aside chunks too.
  virtual void flush() {}

  // Stopping has two steps, so that all outputs upload at once.
  virtual void begin_stop() {}
  // Returns how many chunks remain for the next start, or an error if events are lost.
  [[nodiscard]] virtual Result<std::size_t> finish_stop(Patience /*patience*/) { return 0; }

  [[nodiscard]] OutputProbe& probe() const { return *probe_; }

 protected:
  [[nodiscard]] virtual Result<void> take(const Batch& batch) = 0;
  virtual void keep(std::uint64_t events) = 0;
  virtual void undo() {}

 private:
  std::shared_ptr<OutputProbe> probe_;
  std::uint64_t provisional_batches_ = 0;
  std::uint64_t provisional_events_ = 0;
};

}  // namespace gcsink
