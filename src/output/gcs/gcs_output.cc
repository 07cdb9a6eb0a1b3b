#include "output/gcs/gcs_output.h"

#include "core/plural.h"
#include "output/gcs/shipment_policy.h"

namespace gcsink {
namespace {

// After a failed write the output is unready for this long, and then looks at the disk. It takes
// no message until the shorter time has passed.
constexpr Duration unwritable_for = 2s;
constexpr Duration disk_check_interval = 250ms;
constexpr Duration stuck_tick = 100ms;

// A message that makes more would hardly ever find room. Any other waits, and is tried this often.
constexpr std::size_t most_chunks_of_a_message = most_chunks - most_chunks / 20;
constexpr Duration crowded_for = 2s;

// An output that a reload has removed saves this much at a time, or tries again after so long.
constexpr std::uint64_t saved_per_tick = 32 * mib;
constexpr Duration save_retry_interval = 10s;

Result<std::shared_ptr<Uploader>> open_uploader(const UploadOptions& options,
                                                const Platform& platform, std::string_view role) {
  return std::make_shared<Uploader>(options, TRY(platform.open_store(options.store)), role);
}

}  // namespace

Result<std::shared_ptr<GcsOutput>> GcsOutput::open(const std::string& id, const GcsOptions& options,
                                                   const OutputContext& context) {
  const Platform& platform = context.platform;
  ChunkSender::Destinations to{
      .output_id = id,
      .retry = is_shipment(context.purpose) ? shipment_retries : options.retry,
      .is_for_command = context.purpose != Purpose::serve};
  to.primary = TRY(open_uploader(options.upload, platform, ChunkSender::primary_role));
  if (options.secondary_gcs) {
    to.secondary =
        TRY(open_uploader(*options.secondary_gcs, platform, ChunkSender::secondary_role));
  } else if (options.secondary_file) {
    to.secondary =
        make_secondary_file(platform.files, *options.secondary_file, options.upload.names.keys(),
                            std::string(ChunkSender::secondary_role));
  }
  auto output = std::make_shared<GcsOutput>(options, std::move(to), context);
  output->manifest_plan_ =
      Manifests::plan(id, options, context, output->destinations_.primary->store());
  const auto* predecessor = dynamic_cast<const GcsOutput*>(context.predecessor);
  const bool has_home = predecessor != nullptr && !predecessor->buffer_options_.folder.empty();
  output->folders_ = TRY(BufferFolders::recover(platform.files, output->buffer_options_,
                                                context.saved_folders, has_home));
  if (output->flush_threads_ > 0) output->check_bucket(!options.upload.store.auto_create_bucket);
  return output;
}

GcsOutput::GcsOutput(const GcsOptions& options, ChunkSender::Destinations destinations,
                     const OutputContext& context)
    : Output(context.probe, options.formatter->blanks()),
      platform_(context.platform),
      destinations_(std::move(destinations)),
      keys_(options.upload.names.keys()),
      buffer_options_(uses_own_buffer(context.purpose) ? shipment_buffer(options, context.purpose)
                                                       : options.buffer),
      flush_(is_shipment(context.purpose) ? shipment_flushing(options.flush) : options.flush),
      flush_threads_(platform_.has_threads && context.purpose != Purpose::save ? flush_.thread_count
                                                                               : 0),
      flushes_at_stop_(
          context.purpose != Purpose::serve ||
          flush_.at_shutdown.value_or(options.buffer.medium == BufferOptions::Medium::memory)),
      formatter_(options.formatter),
      tracker_(keys_) {}

// Google's client cannot cancel a call, so the thread owns all that it uses and may be left behind.
void GcsOutput::check_bucket(bool is_awaited) {
  std::packaged_task<Result<void>()> check([to = destinations_, is_awaited] {
    Result<void> prepared = to.primary->prepare();
    if (!prepared && !(is_awaited && prepared.error().kind == ErrorKind::not_found)) {
      log::warn("{}: {}; events are buffered meanwhile", to.output_id, prepared.error().message);
    }
    return prepared;
  });
  if (is_awaited) bucket_check_ = check.get_future();
  std::thread(std::move(check)).detach();
}

Result<void> GcsOutput::await_checks(std::chrono::steady_clock::time_point deadline) {
  if (!bucket_check_.valid() || bucket_check_.wait_until(deadline) != std::future_status::ready) {
    return {};
  }
  const Result<void> found = bucket_check_.get();
  return failed_with(found, ErrorKind::not_found) ? found : Result<void>();
}

void GcsOutput::start(Output* predecessor) {
  if (auto* earlier = dynamic_cast<GcsOutput*>(predecessor)) {
    take_over(*earlier);
  } else {
    buffer_ = std::make_shared<Buffer>(platform_.files);
  }
  std::vector<ChunkPtr> sealed;
  {
    const Senders::Pause pause = senders_.pause();
    sealed = buffer_->configure(buffer_options_, shared_probe(), std::exchange(folders_, {}));
  }
  ChunkSender::Destinations to = destinations_;
  to.manifests = manifests_.start(manifest_plan_, buffer_);
  const auto sender = std::make_shared<ChunkSender>(std::move(to), buffer_, platform_.clock);
  for (const ChunkPtr& chunk : sealed) sender->accept(chunk);
  senders_.add(sender, flush_threads_);
  open_chunks_.emplace(
      buffer_, platform_.clock,
      [this](const ChunkInfo& chunk) { return flush_.deadline(keys_, chunk); },
      [this](const ChunkPtr& chunk) { senders_.current().accept(chunk); });
  if (const std::uint64_t aside = probe().aside_chunks; aside > 0) {
    log::warn("{}: found {} set aside; SIGUSR1 or `gcsink drain` tries again",
              destinations_.output_id, plural(aside, "chunk"));
  }
}

// What a stop would upload still goes out under the old configuration, beside the new one.
void GcsOutput::take_over(GcsOutput& predecessor) {
  if (predecessor.flushes_at_stop_) predecessor.begin_stop();
  predecessor.open_chunks_.reset();
  buffer_ = std::move(predecessor.buffer_);
  senders_ = std::move(predecessor.senders_);
  manifests_.take_over(predecessor.manifests_);
  must_check_disk_ = true;
}

Result<void> GcsOutput::check_room(std::string_view /*tag*/) {
  const bool is_closed =
      closed_until_ != TimePoint() && platform_.clock.steady_now() < closed_until_;
  while (is_closed || !open_chunks_->has_room()) {
    if (!is_closed && flush_.drop_oldest && senders_.drop_oldest()) continue;
    if (!probe().full.exchange(true) && !probe().is_optional && !is_closed) {
      warnings_.warn("{}: the buffer is full, so senders wait until uploads make room",
                     destinations_.output_id);
    }
    return fail(ErrorKind::full, "the buffer of {} is full", destinations_.output_id);
  }
  return {};
}

Result<void> GcsOutput::take(const Batch& batch) {
  if (std::exchange(message_, batch.message.number) != batch.message.number) {
    chunks_before_message_ = open_chunks_->new_chunks();
  }
  tracker_.start_batch(batch.tag);
  bool is_selected = false;
  for (const Event& event : batch.events) {
    record_.clear();
    TRY(formatter_->format(batch.tag, event, record_));
    if (record_.empty()) {
      ++empty_events_;
      continue;
    }
    TRY(count_text(record_.size(), batch.message));
    if (tracker_.advance(event) || !is_selected) TRY(note_write(select_chunk()));
    is_selected = true;
    late_events_ += is_late_ ? 1 : 0;
    manifests_.note_event(event.time.seconds);
    if (Result<void> appended = open_chunks_->append(record_.view(), event.time.seconds);
        !appended) {
      return note_write(std::move(appended));
    }
    if (batch.message.risk != nullptr) open_chunks_->add_chunk_to(*batch.message.risk);
    if (open_chunks_->new_chunks() > 0) TRY(check_chunk_count(batch.message));
  }
  record_.clear_and_trim(mib);
  return {};
}

Result<void> GcsOutput::select_chunk() {
  const ChunkKey& key = tracker_.key();
  if (std::exchange(checked_slice_, key.slice) != key.slice) {
    is_late_ = flush_.end_of_wait(keys_, *key.slice) <= platform_.clock.now();
  }
  return open_chunks_->select(key);
}

Result<void> GcsOutput::check_chunk_count(const MessageTerms& message) {
  const std::size_t made = open_chunks_->new_chunks();
  if (made - chunks_before_message_ > most_chunks_of_a_message) {
    return fail(ErrorKind::too_large,
                "a message would make more than {} chunks in {}, whose buffer holds {} at most; "
                "send fewer events at a time, or use chunk keys with fewer values",
                most_chunks_of_a_message, destinations_.output_id, most_chunks);
  }
  if (buffer_->chunk_count() + made <= most_chunks || message.must_be_taken) return {};
  closed_until_ = platform_.clock.steady_now() + crowded_for;
  return check_room({});
}

Result<void> GcsOutput::make_durable() {
  manifests_.before_commit();
  return note_write(open_chunks_->sync());
}

std::optional<JournalShare> GcsOutput::journal_share() const {
  const Journal* journal = open_chunks_->journal();
  return journal != nullptr ? std::optional(journal->share()) : std::nullopt;
}

Result<void> GcsOutput::prepare(const std::vector<JournalShare>& peers) {
  return note_write(open_chunks_->journal()->prepare(peers));
}

Result<void> GcsOutput::note_write(Result<void> result) {
  if (result || result.error().kind == ErrorKind::too_large) return result;
  unwritable_until_ = platform_.clock.steady_now() + unwritable_for;
  closed_until_ = platform_.clock.steady_now() + disk_check_interval;
  must_check_disk_ = true;
  if (failed_with(result, ErrorKind::full)) buffer_->home()->journal().free_space();
  // A full disk is a failure, and not the buffer's own lack of room.
  return fail(ErrorKind::io, "{}", result.error().message);
}

void GcsOutput::keep(std::uint64_t events) {
  open_chunks_->commit();
  manifests_.end_transaction();
  if (events > 0) unwritable_until_ = {};
  probe().events_late += std::exchange(late_events_, 0);
  // An event that has no text is in the bucket as much as it ever will be.
  probe().events_stored += std::exchange(empty_events_, 0);
  checked_slice_.reset();
  message_.reset();
}

void GcsOutput::undo() {
  open_chunks_->rollback();
  manifests_.end_transaction();
  record_.clear_and_trim(mib);
  late_events_ = empty_events_ = 0;
  checked_slice_.reset();
  message_.reset();
}

TimePoint GcsOutput::tick() {
  const TimePoint now = platform_.clock.steady_now();
  if (now >= closed_until_) closed_until_ = {};
  const bool is_blocked = is_unwritable(now) || now < closed_until_;
  const bool is_stuck = is_blocked || !open_chunks_->has_room();
  probe().full = is_blocked || (is_stuck && !flush_.drop_oldest);
  const TimePoint next =
      std::min(open_chunks_->seal_until(is_stuck && do_open_chunks_hold_the_room() ? never : now),
               buffer_->tidy(now));
  const bool has_earlier_senders = senders_.retire_earlier();
  if (!has_earlier_senders) manifests_.close_earlier();
  manifests_.tick();
  return has_earlier_senders || is_stuck ? std::min(next, now + stuck_tick) : next;
}

bool GcsOutput::is_unwritable(TimePoint now) {
  if (now < unwritable_until_) return true;
  if (!std::exchange(must_check_disk_, false)) return false;
  const Result<void> checked = buffer_->check_writable();
  if (checked) return false;
  if (!probe().full) {
    warnings_.warn("{}: {}; senders wait until the buffer can be written", destinations_.output_id,
                   checked.error().message);
  }
  closed_until_ = unwritable_until_ = now + disk_check_interval;
  return must_check_disk_ = true;
}

// Then uploads alone would not free it before their slices end.
bool GcsOutput::do_open_chunks_hold_the_room() const {
  const UploadQueue& queue = senders_.current().queue();
  if (queue.is_idle()) return true;
  if (flush_.drop_oldest || flush_.mode == FlushPolicy::Mode::when_full) return false;
  return probe().open_bytes >= probe().queued_bytes ||
         (queue.is_failing() && queue.counts().untried == 0);
}

void GcsOutput::flush() {
  sender().retry_set_aside();
  open_chunks_->seal_until(never);
  sender().queue().end_waits();
}

Result<void> GcsOutput::await_room(Patience patience, const WhileWaiting& while_waiting) {
  const UploadQueue& queue = sender().queue();
  bool is_idle = false;
  const auto has_caught_up = [&] {
    const bool was_idle = queue.is_idle();
    tick();  // Seals the open chunks if they take all the room.
    is_idle = was_idle && queue.is_idle() && probe().open_chunks == 0;
    const bool has_backlog = std::cmp_greater(queue.counts().total(), flush_threads_) &&
                             probe().queued_bytes > most_shipment_backlog;
    return is_idle || (buffer_->has_room() && !has_backlog);
  };
  TRY(await(has_caught_up, patience, while_waiting));
  if (!is_idle || buffer_->has_room()) return {};
  return fail(ErrorKind::full, "{}: chunks that cannot be stored fill the buffer",
              destinations_.output_id);
}

Result<void> GcsOutput::await_uploads(Patience patience, const WhileWaiting& while_waiting) {
  return await([this] { return sender().queue().is_idle(); }, patience, while_waiting);
}

Result<void> GcsOutput::await(const std::function<bool()>& is_done, Patience patience,
                              const WhileWaiting& while_waiting) {
  Result<void> went_on;
  const auto may_return = [&] { return !(went_on = while_waiting()) || is_done(); };
  if (sender().queue().wait_until(may_return, patience)) return went_on;
  return fail(ErrorKind::unavailable, "{}: uploads have failed for {} seconds (--patience)",
              destinations_.output_id, to_seconds(patience.with_failures));
}

void GcsOutput::begin_stop() {
  flushes_at_stop_ ? sender().queue().hurry() : sender().queue().close();
  sender().queue().note_progress();
  if (flushes_at_stop_ || buffer_->home() == nullptr) open_chunks_->seal_until(never);
}

void GcsOutput::save() {
  const Senders::Pause pause = senders_.pause();
  std::ignore = buffer_->save();  // What stays in memory is uploaded from there.
  sender().queue().note_progress();
}

Result<std::size_t> GcsOutput::finish_stop(Patience patience, const WhileWaiting& while_waiting) {
  senders_.finish(patience, [&] { return while_waiting && !while_waiting(); });
  const std::size_t remaining = buffer_->chunk_count() + buffer_->left_behind();
  TRY(manifests_.close_with(*buffer_));
  return remaining;
}

// Events that can be neither uploaded nor saved keep the output alive.
bool GcsOutput::try_finish_stop() {
  UploadQueue& queue = sender().queue();
  const TimePoint now = platform_.clock.steady_now();
  const bool has_tried = next_save_ != TimePoint() || queue.has_exhausted(Patience::for_shutdown());
  if (senders_.retire_earlier() || (!queue.is_idle() && !has_tried) || now < next_save_)
    return false;
  Senders::Pause pause = senders_.pause();
  const Result<bool> is_saved = buffer_->save(saved_per_tick);
  pause.clear();
  if (!is_saved && next_save_ == TimePoint()) {
    log::warn("{} is no longer configured, and goes on uploading since it cannot save: {}",
              destinations_.output_id, is_saved.error().message);
    queue.hurry(false);
  }
  if (!is_saved) next_save_ = now + save_retry_interval;
  return is_saved.value_or(false) && finish_stop({}, {}).has_value();
}

}  // namespace gcsink
