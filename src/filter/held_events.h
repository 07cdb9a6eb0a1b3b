#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "core/crash_risk.h"
#include "event/event.h"

namespace gcsink {

// The events that one filter holds back: an unfinished entry for each stream. They outlive the
// filter at a reload, and change with the transaction. Its cost depends only on what it changes.
//
// A held event survives a crash in one of two ways. Usually it is a checkpoint. But a source such
// as `tail` reads again what was on its way to a memory buffer, and would then repeat the event.
// So that source's position waits for the entry instead.
class HeldEvents {
 public:
  struct Piece {
    [[nodiscard]] Event event() const { return {time, record}; }

    EventTime time;
    std::string record;
    std::uint64_t weight = 0;  // As the filter reckons it, with that of the pieces before it.
    std::uint64_t number = 0;
    bool is_checkpoint = true;
  };
  struct Entry {
    std::string entrance;
    std::string tag;
    std::vector<Piece> pieces;
    std::size_t committed = 0;  // Of the pieces.
    std::size_t bytes = 0;
    TimePoint changed_at;
    CrashRisk::Later risk;  // Null unless a position waits for it.
  };

  explicit HeldEvents(const Clock& clock) : clock_(clock) {}

  // For the filter. `identity` tells a tag's streams apart.
  [[nodiscard]] std::string stream_of(std::string_view tag, std::string_view identity) const;
  [[nodiscard]] const Entry* find(const std::string& stream) const;
  void add(const std::string& stream, std::string_view tag, const Event& event,
           std::uint64_t weight);
  void remove(const std::string& stream);

  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // For the pipeline, around the filter's calls.
  struct Risks {
    std::vector<CrashRisk::Later> begun;  // The sender's position must wait for these.
    std::vector<CrashRisk::Later> ended;  // Pass these to settle().
  };
  void come_from(std::string_view entrance, bool is_read_again);
  [[nodiscard]] Risks take_risks();
  void settle(const std::vector<CrashRisk::Later>& ended, const CrashRisk& outcome);

  // Between transactions: the streams, by when they last changed.
  [[nodiscard]] const std::set<std::pair<TimePoint, std::string>>& by_age() const { return ages_; }
  void renew(const std::string& stream);

  // The transaction makes every event a checkpoint, and lets the positions go.
  void checkpoint_all();
  void write_changes(
      const std::function<void(std::string_view name, std::string value)>& set) const;
  // Takes in one checkpoint, in the order of their names. Follow them with commit().
  void restore(std::string_view name, std::string_view value);
  void commit();
  void rollback();

 private:
  static std::size_t size_of(const std::string& stream, const Piece& piece);
  void append(const std::string& stream, Entry& entry, Piece piece);
  void cut_to_committed(const std::string& stream, Entry& entry);

  const Clock& clock_;
  std::map<std::string, Entry> entries_;
  std::set<std::pair<TimePoint, std::string>> ages_;
  std::uint64_t last_number_ = 0;
  std::size_t events_ = 0;
  std::size_t bytes_ = 0;

  std::string entrance_;
  bool is_read_again_ = false;
  std::set<std::string> awaited_;
  std::vector<CrashRisk::Later> ended_;

  // The transaction.
  std::set<std::string> grown_;
  std::map<std::string, Entry> removed_;  // As they were committed.
  std::vector<std::pair<CrashRisk::Later, std::shared_ptr<const CrashRisk>>> outcomes_;
  bool checkpoints_all_ = false;
};

}  // namespace gcsink
