#pragma once

#include <atomic>

#include "core/clock.h"

namespace gcsink::test {

// Stands still until it is moved.
class FakeClock final : public Clock {
 public:
  static constexpr std::int64_t start = 1'767'225'600;  // 2026-01-01T00:00:00Z

  [[nodiscard]] TimePoint now() const override { return now_; }
  void advance(Duration duration) { now_ = now() + duration; }

 private:
  std::atomic<TimePoint> now_ = from_unix_seconds(start);
};

}  // namespace gcsink::test
