#include "buffer/journal/journal.h"

#include <algorithm>
#include <filesystem>

#include "buffer/frame.h"
#include "core/digest.h"
#include "core/units.h"
#include "observe/log.h"

namespace gcsink {
namespace {

constexpr std::size_t most_pending_bytes = mib;

// Emptying a journal takes a new segment, so the room for one is held back from a full disk.
constexpr auto spare_name = "/gcsink.spare";
constexpr std::size_t spare_size = 4 * kib;

constexpr std::size_t syncs_per_tidy = 16;
constexpr std::size_t most_syncs_at_close = 64;
// By then the kernel has written the targets out, so that settling them costs little.
constexpr Duration idle_time = 30s;
constexpr Duration tidy_interval = 1s;

}  // namespace

Result<std::unique_ptr<Journal>> Journal::open(FileSystem& files, const std::string& folder,
                                               unsigned permission,
                                               std::function<std::string()> base) {
  auto journal = std::make_unique<Journal>(files, folder, permission, std::move(base));
  TRY(journal->check_writable());
  TRY(files.sync_folder(folder));
  TRY(journal->recover());
  return journal;
}

void Journal::erase(FileSystem& files, const std::string& folder) {
  for (const Segment& segment : Segment::list(files, folder).value_or(std::vector<Segment>())) {
    std::ignore = files.remove(segment.path);
  }
  std::ignore = files.remove(folder + spare_name);
}

Journal::Journal(FileSystem& files, std::string folder, unsigned permission,
                 std::function<std::string()> base)
    : files_(files),
      folder_(std::move(folder)),
      absolute_folder_(std::filesystem::absolute(folder_)),
      permission_(permission),
      base_(std::move(base)),
      id_(JournalId::generate(system_clock().now())) {}

Result<void> Journal::recover() {
  segments_ = TRY(Segment::list(files_, folder_));
  if (segments_.empty()) return {};
  Segment& last = segments_.back();
  last_number_ = last.number;
  was_sound_ = true;
  SegmentContents contents;
  for (Segment& segment : segments_) {
    contents = TRY(examine_segment(files_, segment));
    segment.size = contents.whole_size;
    if (!contents.is_damaged) continue;
    log::warn("{} is damaged, so all that the files beside it hold is kept", segment.path);
    was_sound_ &= segment.journal != last.journal;
  }
  if (!was_sound_) return {};

  id_ = last.journal;
  file_ = TRY(files_.open(last.path));
  const bool is_committed = TRY(is_committed_by_peers(contents));
  if (!is_committed) last.size = contents.last_start;
  has_stray_tail_ = TRY(file_->size()) > last.size;
  TRY(finish_rollback());
  if (!is_committed) contents = TRY(examine_segment(files_, last));
  history_ = std::move(contents.history);
  head_size_ = contents.head_size;
  return {};
}

// Of the last transaction. A peer that is missing or damaged counts as having it.
Result<bool> Journal::is_committed_by_peers(const SegmentContents& contents) const {
  for (const JournalShare& peer : contents.last_peers) {
    auto segments = Segment::list(files_, peer.folder).value_or(std::vector<Segment>());
    std::erase_if(segments, [&](const Segment& each) { return each.journal != peer.journal; });
    if (segments.empty()) continue;
    Result<SegmentContents> theirs = examine_segment(files_, segments.back());
    if (failed_with(theirs, ErrorKind::io)) return std::unexpected(theirs.error());
    if (!theirs || theirs->is_damaged) continue;
    if (theirs->history.shared[id_] < contents.history.sequence) return false;
  }
  return true;
}

Result<void> Journal::replay(const EntryVisitor& visit) const {
  std::unique_lock lock(mutex_);
  const std::vector<Segment> segments = segments_;
  lock.unlock();
  for (const Segment& segment : segments) {
    // One that has gone meanwhile had nothing that is still needed.
    Result<void> visited = visit_entries(files_, segment, visit);
    if (!failed_with(visited, ErrorKind::not_found)) TRY(std::move(visited));
  }
  return {};
}

void Journal::keep_segments() { kept_up_to_ = last_number_; }

Result<void> Journal::begin() {
  if (file_) TRY(files_.open_read_only(segments_.back().path));
  TRY(finish_rollback());
  if (!file_) TRY(start_segment());
  if (!has_durable_name_) TRY(files_.sync_folder(folder_));
  has_durable_name_ = true;
  return make_spare();
}

Result<void> Journal::add(std::string_view entry) {
  append_frame(id_, FrameKind::journal_entry, entry, pending_);
  return pending_.size() < most_pending_bytes ? Result<void>() : write_pending();
}

JournalShare Journal::share() const { return {id_, history_.sequence + 1, absolute_folder_}; }

Result<void> Journal::prepare(std::vector<JournalShare> peers) {
  peers_ = std::move(peers);
  append_commit_record(id_, history_.sequence + 1, peers_, pending_);
  TRY(write_pending());
  return file_->sync();
}

Result<void> Journal::write_pending() {
  has_stray_tail_ = true;
  TRY(file_->write(segments_.back().size + written_, pending_.view()));
  written_ += pending_.size();
  pending_.clear_and_trim(2 * most_pending_bytes);
  return {};
}

void Journal::commit() {
  history_.add(peers_);
  has_stray_tail_ = false;
  const std::lock_guard lock(mutex_);
  segments_.back().size += std::exchange(written_, 0);
}

void Journal::rollback() {
  pending_.clear_and_trim(2 * most_pending_bytes);
  written_ = 0;
}

Result<void> Journal::finish_rollback() {
  if (!has_stray_tail_) return {};
  TRY(file_->truncate(segments_.back().size));
  TRY(file_->sync());
  has_stray_tail_ = false;
  return {};
}

void Journal::note_target(const std::shared_ptr<Target>& target) {
  if (std::exchange(target->last_segment_, last_number_) != last_number_) {
    targets_.push_back(target);
  }
}

void Journal::note_recovered_target(const std::shared_ptr<Target>& target) {
  note_target(target);
  if (segments_.size() > 1) older_targets_.push_back(target);
}

TimePoint Journal::tidy(TimePoint now, std::uint64_t size_limit) {
  if (std::exchange(sequence_at_tidy_, history_.sequence) != history_.sequence) idle_since_ = now;
  if (now < next_try_) return next_try_;
  const std::uint64_t size = segments_.empty() ? 0 : segments_.back().size;
  const bool has_older = std::ranges::any_of(segments_, [&](const Segment& segment) {
    return segment.number > kept_up_to_ && (segment.number < last_number_ || !file_);
  });
  if (!has_older && !has_entries()) return never;

  Result<void> tidied;
  if (has_older && file_) {
    // The further it falls behind, the harder it works.
    const std::size_t lag = 1 + size / size_limit;
    tidied = retire_segments(syncs_per_tidy * lag * lag);
  } else {
    const auto is_gone = [](const auto& target) { return target.expired(); };
    const Duration idle = now - idle_since_;
    const bool is_due = !file_ || std::exchange(is_space_needed_, false) ||
                        size >= head_size_ + size_limit || idle >= idle_time ||
                        (idle >= tidy_interval && std::ranges::all_of(targets_, is_gone));
    if (!is_due) return now + tidy_interval;
    tidied = start_segment();
  }
  return tidied ? now : next_try_ = now + tidy_interval;
}

Result<void> Journal::start_segment() {
  TRY(finish_rollback());
  TRY(make_spare());
  Bytes head;
  append_segment_head(id_, history_, base_ ? base_() : "", head);
  Segment segment = Segment::in(folder_, id_, last_number_ + 1);
  segment.size = head.size();
  {
    const std::unique_ptr<File> spare = TRY(files_.open(folder_ + spare_name));
    TRY(spare->write(0, head.view()));
    TRY(spare->truncate(head.size()));
    TRY(spare->sync());
  }
  TRY(files_.rename(folder_ + spare_name, segment.path));
  ++last_number_;
  has_spare_ = has_durable_name_ = false;
  head_size_ = head.size();
  older_targets_.append_range(std::exchange(targets_, {}));
  file_.reset();
  {
    const std::lock_guard lock(mutex_);
    segments_.push_back(segment);
  }
  file_ = TRY(files_.open(segment.path));
  return {};
}

Result<void> Journal::retire_segments(std::size_t most_syncs) {
  TRY(finish_rollback());
  for (; !older_targets_.empty(); older_targets_.pop_front()) {
    const std::shared_ptr<Target> target = older_targets_.front().lock();
    if (!target) continue;
    if (most_syncs-- == 0) return {};
    TRY(target->settle());
  }
  TRY(files_.sync_folder(folder_));
  has_durable_name_ = true;
  // One that a power cut brings back is replayed again, which does no harm.
  const std::lock_guard lock(mutex_);
  for (auto segment = segments_.begin(); segment + 1 != segments_.end();) {
    const bool is_kept = segment->number <= kept_up_to_;
    if (!is_kept) TRY(files_.remove(segment->path));
    segment = is_kept ? segment + 1 : segments_.erase(segment);
  }
  return {};
}

Result<void> Journal::make_spare() {
  if (has_spare_) return {};
  TRY(files_.remove(folder_ + spare_name));
  const std::unique_ptr<File> file = TRY(files_.create(folder_ + spare_name, permission_));
  // Random, or a file system that compresses would hold nothing back.
  TRY(file->write(0, random_bytes(spare_size)));
  has_spare_ = true;
  return {};
}

Result<void> Journal::check_writable() {
  // The spare stays if it is there, since somebody else might take its room.
  auto spare = files_.open(folder_ + spare_name);
  has_spare_ = spare && (*spare)->size().value_or(0) >= spare_size;
  const std::string trial = folder_ + spare_name + ".trial";
  Result<void> checked = files_.remove(trial)
                             .and_then([&] { return files_.create(trial, permission_); })
                             .and_then([&](const auto& /*file*/) { return files_.remove(trial); })
                             .and_then([&] { return make_spare(); });
  return failed_with(checked, ErrorKind::full) ? Result<void>() : checked;
}

void Journal::start_again() {
  older_targets_.append_range(std::exchange(targets_, {}));
  std::erase_if(older_targets_, [](const std::weak_ptr<Target>& weak) {
    const std::shared_ptr<Target> target = weak.lock();
    return !target || target->settle();
  });
  file_.reset();
  has_spare_ = has_stray_tail_ = false;
}

void Journal::close(bool is_room_needed) {
  if (has_entries() && !start_segment()) return;
  const auto is_there = [](const auto& target) { return !target.expired(); };
  const std::size_t syncs = std::ranges::count_if(older_targets_, is_there);
  if (file_ && segments_.size() > 1 && syncs <= most_syncs_at_close) {
    std::ignore = retire_segments(syncs);
  }
  if (!is_room_needed) std::ignore = files_.remove(folder_ + spare_name);
}

}  // namespace gcsink
