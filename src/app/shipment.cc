#include "app/shipment.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "app/interruption.h"
#include "app/saved_shipments.h"

namespace gcsink {
namespace {

constexpr std::uint64_t most_shipment_memory = 512 * mib;  // For each output.
constexpr std::uint64_t most_saved_bytes = 64 * gib;
// Reading pauses while more than this, in more chunks than are being uploaded, waits to go.
constexpr std::uint64_t most_queued_bytes = 32 * mib;
// Longer than any event's distance from the present, so that no slice is ever over.
constexpr Duration endless_wait = std::chrono::years(30'000);

void fit_for_shipping(OutputPlan& plan, bool saves) {
  plan.is_optional = false;
  if (!plan.gcs) return;
  BufferOptions& buffer = plan.gcs->buffer;
  buffer.medium = BufferOptions::Medium::memory;
  buffer.folder = saves ? new_shipment_folder(plan) : "";
  buffer.fluentd.reset();
  buffer.chunk_full_threshold = 1;
  buffer.total_limit_size = std::min(buffer.total_limit_size, most_shipment_memory);
  plan.gcs->flush = {.mode = FlushPolicy::Mode::lazy,
                     .timekey_wait = endless_wait,
                     .at_shutdown = true,
                     .thread_count = plan.gcs->flush.thread_count};
  plan.gcs->retry = {.periodic = true, .wait = 500ms, .forever = true};
}

void fit_for_saving(OutputPlan& plan) {
  if (!plan.gcs) return;
  plan.gcs->buffer.medium = BufferOptions::Medium::file;
  plan.gcs->buffer.folder = new_shipment_folder(plan);
  plan.gcs->buffer.total_limit_size = most_saved_bytes;
  plan.gcs->flush.thread_count = 0;
}

}  // namespace

Shipment::Shipment(Blueprint blueprint, Terms terms, Surroundings world)
    : blueprint_(std::move(blueprint)), terms_(std::move(terms)), world_(std::move(world)) {
  for (OutputPlan& plan : blueprint_.outputs) {
    fit_for_shipping(plan, terms_.saves);
    if (plan.gcs)
      watched_.push_back({plan.id, metrics_.output(plan.id, plan.type),
                          static_cast<std::uint64_t>(plan.gcs->flush.thread_count)});
  }
}

Result<void> Shipment::start() { return engine_.emplace(world_, metrics_).apply(blueprint_); }

Result<void> Shipment::append(const Batch& batch) {
  if (Result<void> taken = engine_->entrance("").append(batch); !taken) {
    engine_->rollback();
    return taken;
  }
  TRY(engine_->commit());
  if (has_given_up_) return engine_->entrance("").admit(terms_.tag);

  Result<void> waited = wait_until([this] { return has_room(); });
  if (waited || !interruption::check()) return {};  // Reading notices the signal.
  has_given_up_ = true;
  if (!terms_.saves) return waited;
  log::warn("{}; the rest of the input is saved on disk", waited.error().message);
  return start_saving();
}

// The input cannot be read again, and need not fit in memory.
Result<void> Shipment::start_saving() {
  if (std::ranges::any_of(blueprint_.outputs, [](const OutputPlan& plan) {
        return plan.gcs && plan.ship_folder.empty();
      })) {
    return fail(ErrorKind::io, "there is nowhere to save the input; set root_dir in <system>");
  }
  stop_engine();
  for (OutputPlan& plan : blueprint_.outputs) fit_for_saving(plan);
  return start();
}

bool Shipment::has_room() {
  engine_->tick();  // Seals the open chunks if they take all the room.
  return std::ranges::none_of(watched_, [](const Watched& output) {
    const OutputProbe& probe = *output.probe;
    return probe.full ||
           (probe.queued_chunks > output.threads && probe.queued_bytes > most_queued_bytes);
  });
}

Result<void> Shipment::wait_until(const std::function<bool()>& is_done) {
  while (true) {
    for (const Watched& output : watched_ | std::views::take(1)) {
      progress_.show("{} events read, {} stored", output.probe->events_received.load(),
                     output.probe->events_stored.load());
    }
    if (is_done()) return {};
    TRY(interruption::check());
    for (Watched& output : watched_) TRY(check_patience(output));
    std::this_thread::sleep_for(5ms);
  }
}

// Only a failure ends patience, so a slow upload is never given up.
Result<void> Shipment::check_patience(Watched& output) const {
  const OutputProbe& probe = *output.probe;
  if (probe.full && probe.aside_chunks > 0 && probe.open_chunks == 0 && probe.queued_chunks == 0) {
    return fail(ErrorKind::full, "{}: chunks that cannot be stored fill the buffer", output.id);
  }
  const std::uint64_t chunks_stored = probe.chunks_stored;
  const std::uint64_t failures = probe.upload_failures;
  const bool has_failed = std::exchange(output.failures, failures) != failures;
  if (std::exchange(output.chunks_stored, chunks_stored) != chunks_stored) {
    output.failing_since.reset();
  } else if (has_failed) {
    const auto now = std::chrono::steady_clock::now();
    output.failing_since = output.failing_since.value_or(now);
    if (now - *output.failing_since >= terms_.patience) {
      return fail(ErrorKind::unavailable, "{}: uploads have failed for {} seconds (--patience)",
                  output.id, to_seconds(terms_.patience));
    }
  }
  return {};
}

std::vector<Shipment::Tally> Shipment::finish() {
  if (!has_given_up_) {
    engine_->flush();
    std::ignore = wait_until([this] {
      return std::ranges::all_of(
          watched_, [](const Watched& output) { return output.probe->queued_chunks == 0; });
    });
  }
  progress_.clear();
  stop_engine();
  std::vector<Tally> tallies;
  for (const Watched& output : watched_) {
    const OutputProbe& probe = *output.probe;
    const std::uint64_t stored = probe.events_stored + probe.events_secondary;
    const std::uint64_t settled =
        std::min(stored + probe.events_dropped, probe.events_received.load());
    tallies.push_back({output.id, stored, probe.chunks_stored, probe.events_received - settled});
  }
  return tallies;
}

// Uploads that advance may finish, and the next failure ends it.
void Shipment::stop_engine() {
  const auto stopped = engine_->stop({Patience::for_shutdown().without_progress, 0s});
  // Events from files have no folder on purpose.
  if (!stopped && terms_.saves) log::error("{}", stopped.error().message);
}

}  // namespace gcsink
