#include "output/gcs_output.h"
#include "core/plural.h"

#include <future>

namespace gcsink {
namespace {

// How long start-up waits to hear that a bucket which may not be created is missing.
constexpr Duration bucket_check_wait = 2s;
// After a failed write the output counts as full for this long, unless it fails again.
constexpr Duration unwritable_for = 2s;

Result<std::shared_ptr<Uploader>> open_uploader(const UploadOptions& options,
                                                const Surroundings& world, std::string_view role) {
  return std::make_shared<Uploader>(options, TRY(world.open_store(options.store)), role);
}

}  // namespace

Result<std::shared_ptr<GcsOutput>> GcsOutput::open(const std::string& id, const GcsOptions& options,
                                                   const Surroundings& world,
                                                   std::shared_ptr<OutputProbe> probe) {
  Courier::Parts parts{.output_id = id, .retry = options.retry, .probe = std::move(probe)};
  parts.primary = TRY(open_uploader(options.upload, world, Courier::primary_role));
  if (options.secondary_gcs) {
    parts.secondary = TRY(open_uploader(*options.secondary_gcs, world, Courier::secondary_role));
  } else if (options.secondary_file) {
    parts.secondary =
        make_secondary_file(world.files, *options.secondary_file, options.upload.names.keys(),
                            std::string(Courier::secondary_role));
  }
  parts.buffer = TRY(Buffer::open(world.files, options.buffer, parts.probe));
  if (const std::uint64_t aside = parts.probe->aside_chunks; aside > 0) {
    log::warn("{}: found {} set aside; SIGUSR1 or `gcsink drain` tries again", id,
              plural(aside, "chunk"));
  }
  return std::make_shared<GcsOutput>(options, std::move(parts), world.clock);
}

GcsOutput::GcsOutput(const GcsOptions& options, Courier::Parts parts, const Clock& clock)
    : Output(parts.probe),
      id_(parts.output_id),
      clock_(clock),
      keys_(options.upload.names.keys()),
      flush_(options.flush),
      must_have_bucket_(!options.upload.store.auto_create_bucket),
      flushes_at_stop_(
          flush_.at_shutdown.value_or(options.buffer.medium == BufferOptions::Medium::memory)),
      formatter_(options.formatter),
      buffer_(parts.buffer),
      courier_(std::make_shared<Courier>(std::move(parts), clock)),
      stage_(
          buffer_, clock, [this](const ChunkInfo& chunk) { return flush_.deadline(keys_, chunk); },
          [this](const ChunkPtr& chunk) { courier_->accept(chunk); }),
      tracker_(keys_) {}

GcsOutput::~GcsOutput() { end_threads(false); }

// Google's client cannot cancel a call, so the threads own all that they use and may be left
// behind.
Result<void> GcsOutput::start() {
  std::promise<Result<void>> checked;
  std::future<Result<void>> check = checked.get_future();
  std::thread([courier = courier_, id = id_, is_awaited = must_have_bucket_,
               checked = std::move(checked)]() mutable {
    const Result<void> prepared = courier->primary().prepare();
    if (!prepared && !(is_awaited && prepared.error().kind == ErrorKind::not_found)) {
      log::warn("{}: {}; events are buffered meanwhile", id, prepared.error().message);
    }
    checked.set_value(prepared);
    courier->watch_for_recovery();
  }).detach();
  if (must_have_bucket_ && check.wait_for(bucket_check_wait) == std::future_status::ready) {
    if (Result<void> found = check.get(); failed_with(found, ErrorKind::not_found)) return found;
  }
  for (int i = 0; i < flush_.thread_count; ++i) {
    flush_threads_.emplace_back([courier = courier_] {
      while (courier->queue().wait_for_work()) courier->deliver_next();
    });
  }
  return {};
}

Result<void> GcsOutput::admit(std::string_view /*tag*/) {
  while (!stage_.has_room()) {
    if (flush_.drop_oldest && courier_->drop_oldest()) continue;
    if (!probe().full.exchange(true)) {
      full_warnings_.warn("{}: the buffer is full, so senders wait until uploads make room", id_);
    }
    return fail(ErrorKind::full, "the buffer of {} is full", id_);
  }
  return {};
}

Result<void> GcsOutput::take(const Batch& batch) {
  TRY(write_failure_);
  tracker_.start_batch(batch.tag);
  bool is_selected = false;
  for (const Event& event : batch.events) {
    record_.clear();
    formatter_->format(batch.tag, event, record_);
    if (record_.empty()) {
      ++empty_events_;
      continue;
    }
    if (tracker_.advance(event) || !is_selected) select_chunk();
    is_selected = true;
    late_events_ += is_late_ ? 1 : 0;
    if (Result<void> appended = stage_.append(record_.view()); !appended) {
      return note_write(std::move(appended));
    }
  }
  record_.clear_and_trim(mib);
  return {};
}

void GcsOutput::select_chunk() {
  const ChunkKey& key = tracker_.key();
  stage_.select(key);
  if (std::exchange(checked_slice_, key.slice) != key.slice) {
    is_late_ = flush_.end_of_wait(keys_, *key.slice) <= clock_.now();
  }
}

Result<void> GcsOutput::sync() {
  TRY(write_failure_);
  return note_write(stage_.sync());
}

Result<void> GcsOutput::note_write(Result<void> result) {
  if (!result) {
    unwritable_until_ = clock_.now() + unwritable_for;
    write_failure_ = result;
  }
  return result;
}

void GcsOutput::keep(std::uint64_t events) {
  stage_.commit();
  if (events > 0) unwritable_until_ = {};
  probe().events_late += std::exchange(late_events_, 0);
  // An event that has no text is in the bucket as much as it ever will be.
  probe().events_stored += std::exchange(empty_events_, 0);
  checked_slice_.reset();
}

void GcsOutput::undo() {
  stage_.rollback();
  late_events_ = empty_events_ = 0;
  checked_slice_.reset();
  write_failure_ = {};
}

TimePoint GcsOutput::tick() {
  const TimePoint now = clock_.now();
  const bool is_stuck = !stage_.has_room() || now < unwritable_until_;
  probe().full = is_stuck && (!flush_.drop_oldest || now < unwritable_until_);
  // If open chunks take all the room, nothing would free it before their slices end.
  const TimePoint next = stage_.seal_until(is_stuck && courier_->queue().is_idle() ? never : now);
  return is_stuck ? std::min(next, now + 100ms) : next;
}

void GcsOutput::flush() {
  courier_->retry_set_aside();
  stage_.seal_until(never);
  courier_->queue().end_waits();
}

void GcsOutput::begin_stop() {
  courier_->queue().hurry();
  if (!flushes_at_stop_) courier_->queue().close();
  if (flushes_at_stop_ || buffer_->options().medium == BufferOptions::Medium::memory) {
    stage_.seal_until(never);
  }
}

Result<std::size_t> GcsOutput::finish_stop(Patience patience) {
  end_threads(flush_threads_.empty() || courier_->queue().wait_until_idle(patience));
  const std::size_t remaining = buffer_->chunk_count();
  TRY(buffer_->close());
  return remaining;
}

void GcsOutput::end_threads(bool are_idle) {
  courier_->queue().close();
  for (std::thread& thread : flush_threads_) are_idle ? thread.join() : thread.detach();
  flush_threads_.clear();
}

}  // namespace gcsink
