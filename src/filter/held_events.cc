#include "filter/held_events.h"

#include <ranges>

#include "core/text.h"
#include "event/msgpack_value.h"

namespace gcsink {
namespace {

std::string name_of_piece(const HeldEvents::Piece& piece) {
  return fmt::format("{:020}", piece.number);
}

// docs/buffer-format.md gives the fields.
std::string packed_piece(const std::string& stream, const HeldEvents::Entry& entry,
                         const HeldEvents::Piece& piece) {
  Bytes value;
  MsgpackWriter writer(value);
  writer.array(8);
  writer.binary(stream);
  writer.binary(entry.entrance);
  writer.binary(entry.tag);
  writer.integer(piece.time.seconds);
  writer.positive(piece.time.nanoseconds);
  writer.boolean(piece.time.has_fraction);
  writer.positive(piece.weight);
  writer.raw(piece.record);
  return std::string(value.view());
}

}  // namespace

std::string HeldEvents::stream_of(std::string_view tag, std::string_view identity) const {
  return fmt::format("{} {} {}{}{}", entrance_.size(), tag.size(), entrance_, tag, identity);
}

const HeldEvents::Entry* HeldEvents::find(const std::string& stream) const {
  const auto found = entries_.find(stream);
  return found == entries_.end() ? nullptr : &found->second;
}

void HeldEvents::add(const std::string& stream, std::string_view tag, const Event& event,
                     std::uint64_t weight) {
  Entry& entry = entries_[stream];
  if (entry.pieces.empty()) entry = {entrance_, std::string(tag)};
  append(stream, entry,
         {event.time, std::string(event.record), weight, ++last_number_, !is_read_again_});
  if (is_read_again_) awaited_.insert(stream);
}

// Each checkpoint repeats the stream.
std::size_t HeldEvents::size_of(const std::string& stream, const Piece& piece) {
  return sizeof(Piece) + 2 * stream.size() + piece.record.size();
}

void HeldEvents::append(const std::string& stream, Entry& entry, Piece piece) {
  entry.bytes += size_of(stream, piece);
  bytes_ += size_of(stream, piece);
  ++events_;
  entry.pieces.push_back(std::move(piece));
  grown_.insert(stream);
}

void HeldEvents::cut_to_committed(const std::string& stream, Entry& entry) {
  for (; entry.pieces.size() > entry.committed; entry.pieces.pop_back()) {
    entry.bytes -= size_of(stream, entry.pieces.back());
    bytes_ -= size_of(stream, entry.pieces.back());
    --events_;
  }
}

void HeldEvents::remove(const std::string& stream) {
  auto node = entries_.extract(stream);
  if (node.empty()) return;
  Entry& entry = node.mapped();
  cut_to_committed(stream, entry);
  bytes_ -= entry.bytes;
  events_ -= entry.committed;
  grown_.erase(stream);
  awaited_.erase(stream);
  if (entry.risk) ended_.push_back(entry.risk);
  if (entry.committed > 0) removed_.insert(std::move(node));
}

void HeldEvents::come_from(std::string_view entrance, bool is_read_again) {
  entrance_ = entrance;
  is_read_again_ = is_read_again;
}

HeldEvents::Risks HeldEvents::take_risks() {
  Risks risks{.ended = std::exchange(ended_, {})};
  for (const std::string& stream : std::exchange(awaited_, {})) {
    CrashRisk::Later& risk = entries_.at(stream).risk;
    if (!risk) risk = std::make_shared<CrashRisk::Later::element_type>();
    risks.begun.push_back(risk);
  }
  return risks;
}

void HeldEvents::settle(const std::vector<CrashRisk::Later>& ended, const CrashRisk& outcome) {
  if (ended.empty()) return;
  const auto shared = std::make_shared<const CrashRisk>(outcome);
  for (const CrashRisk::Later& risk : ended) outcomes_.emplace_back(risk, shared);
}

void HeldEvents::renew(const std::string& stream) {
  TimePoint& changed_at = entries_.at(stream).changed_at;
  ages_.erase({changed_at, stream});
  changed_at = clock_.steady_now();
  ages_.emplace(changed_at, stream);
}

void HeldEvents::checkpoint_all() {
  checkpoints_all_ = true;
  for (const auto& [stream, entry] : entries_) {
    if (!entry.risk) continue;
    grown_.insert(stream);
    settle({entry.risk}, {});
  }
}

void HeldEvents::write_changes(
    const std::function<void(std::string_view, std::string)>& set) const {
  for (const auto& [stream, entry] : removed_) {
    for (const Piece& piece : entry.pieces) {
      if (piece.is_checkpoint) set(name_of_piece(piece), "");
    }
  }
  for (const std::string& stream : grown_) {
    const Entry& entry = entries_.at(stream);
    for (const Piece& piece :
         entry.pieces | std::views::drop(checkpoints_all_ ? 0 : entry.committed)) {
      if (!piece.is_checkpoint && !checkpoints_all_) continue;
      set(name_of_piece(piece), packed_piece(stream, entry, piece));
    }
  }
}

void HeldEvents::restore(std::string_view name, std::string_view value) {
  const auto fields = MsgpackValue::from_unchecked(value, deepest_nesting + 1).children();
  last_number_ = to_number<std::uint64_t>(name).value_or(last_number_);
  if (fields.size() != 8 || !fields[7].is_map()) return;
  const std::string stream = fields[0].text().value_or("");
  Entry& entry = entries_[stream];
  entry.entrance = fields[1].text().value_or("");
  entry.tag = fields[2].text().value_or("");
  const EventTime time{fields[3].integer().value_or(0),
                       static_cast<std::uint32_t>(fields[4].count()), fields[5].is_true()};
  append(stream, entry, {time, std::string(fields[7].bytes()), fields[6].count(), last_number_});
}

void HeldEvents::commit() {
  for (const auto& [stream, entry] : std::exchange(removed_, {})) {
    ages_.erase({entry.changed_at, stream});
  }
  for (const std::string& stream : std::exchange(grown_, {})) {
    Entry& entry = entries_.at(stream);
    entry.committed = entry.pieces.size();
    renew(stream);
    if (!checkpoints_all_) continue;
    entry.risk = nullptr;
    for (Piece& piece : entry.pieces) piece.is_checkpoint = true;
  }
  for (const auto& [risk, outcome] : std::exchange(outcomes_, {})) risk->store(outcome);
  checkpoints_all_ = false;
}

void HeldEvents::rollback() {
  for (const std::string& stream : std::exchange(grown_, {})) {
    Entry& entry = entries_.at(stream);
    cut_to_committed(stream, entry);
    if (entry.pieces.empty()) entries_.erase(stream);
  }
  for (const auto& [stream, entry] : removed_) {
    bytes_ += entry.bytes;
    events_ += entry.committed;
  }
  entries_.merge(removed_);
  awaited_.clear();
  ended_.clear();
  outcomes_.clear();
  checkpoints_all_ = false;
}

}  // namespace gcsink
