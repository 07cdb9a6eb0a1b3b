#include "output/simple_outputs.h"

#include <unistd.h>

#include "core/plural.h"
#include "core/stream.h"
#include "core/units.h"
#include "observe/log.h"

namespace gcsink {
namespace {

class StdoutOutput final : public Output {
 public:
  StdoutOutput(std::shared_ptr<Formatter> formatter, std::shared_ptr<OutputProbe> probe)
      : Output(std::move(probe)), formatter_(std::move(formatter)) {}

  Result<void> admit(std::string_view /*tag*/) override { return {}; }

 private:
  Result<void> take(const Batch& batch) override {
    for (const Event& event : batch.events) formatter_->format(batch.tag, event, text_);
    return {};
  }

  void keep(std::uint64_t events) override {
    const Result<void> written = descriptor_writer(STDOUT_FILENO, "standard output")(text_.view());
    (written ? probe().events_stored : probe().events_dropped) += events;
    if (!written)
      throttle_.warn("{}; dropped {}", written.error().message, plural(events, "event"));
    undo();
  }

  void undo() override { text_.clear_and_trim(mib); }

  std::shared_ptr<Formatter> formatter_;
  Bytes text_;
  log::Throttle throttle_;
};

class DroppingOutput final : public Output {
 public:
  DroppingOutput(std::shared_ptr<OutputProbe> probe, bool warns)
      : Output(std::move(probe)), warns_(warns) {}

  Result<void> admit(std::string_view /*tag*/) override { return {}; }

 private:
  Result<void> take(const Batch& batch) override {
    if (warns_) throttle_.warn("no <match> takes the tag {}; its events are dropped", batch.tag);
    return {};
  }

  void keep(std::uint64_t events) override { probe().events_dropped += events; }

  bool warns_;
  log::Throttle throttle_;
};

}  // namespace

std::shared_ptr<Output> make_stdout_output(std::shared_ptr<Formatter> formatter,
                                           std::shared_ptr<OutputProbe> probe) {
  return std::make_shared<StdoutOutput>(std::move(formatter), std::move(probe));
}

std::shared_ptr<Output> make_null_output(std::shared_ptr<OutputProbe> probe) {
  return std::make_shared<DroppingOutput>(std::move(probe), false);
}

std::shared_ptr<Output> make_unmatched_output(std::shared_ptr<OutputProbe> probe) {
  return std::make_shared<DroppingOutput>(std::move(probe), true);
}

}  // namespace gcsink
