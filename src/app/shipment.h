#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/engine.h"
#include "app/progress_line.h"

namespace gcsink {

// The outputs of one `gcsink ship`, behind buffers of their own. It takes events no faster than
// they are uploaded, and drops none.
class Shipment final : public Sink {
 public:
  struct Terms {
    std::string tag;
    Duration patience{};
    bool saves = false;  // Whether what cannot be stored is kept on disk.
  };

  // What became of the events, in one gcs output.
  struct Tally {
    std::string output_id;
    std::uint64_t stored = 0;
    std::uint64_t objects = 0;
    std::uint64_t saved = 0;
  };

  // Every event goes to all the outputs of `blueprint`, by its top-level rule.
  Shipment(Blueprint blueprint, Terms terms, Surroundings world);

  [[nodiscard]] Result<void> start();

  Result<void> admit(std::string_view /*tag*/) override { return {}; }
  // Takes the events, and then blocks until there is room for more. An error means that it can
  // take no more.
  Result<void> append(const Batch& batch) override;

  // Uploads the rest, for as long as patience lasts.
  std::vector<Tally> finish();

 private:
  struct Watched {
    std::string id;
    std::shared_ptr<OutputProbe> probe;
    std::uint64_t threads = 1;
    std::uint64_t failures = 0;
    std::uint64_t chunks_stored = 0;
    std::optional<std::chrono::steady_clock::time_point> failing_since;
  };

  Result<void> start_saving();
  bool has_room();
  Result<void> wait_until(const std::function<bool()>& is_done);
  Result<void> check_patience(Watched& output) const;
  void stop_engine();

  Blueprint blueprint_;
  Terms terms_;
  Surroundings world_;
  Metrics metrics_;
  std::optional<Engine> engine_;
  std::vector<Watched> watched_;
  bool has_given_up_ = false;
  ProgressLine progress_;
};

}  // namespace gcsink
