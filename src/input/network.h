#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "event/json_reader.h"
#include "input/event_loop.h"
#include "input/intake.h"
#include "input/memory_budget.h"
#include "input/source.h"

namespace gcsink {

class Connection;

// All open connections, and what they share. For the network thread only.
class Network {
 public:
  Network(EventLoop& event_loop, Intake& events_to) : loop(event_loop), intake(events_to) {}

  void add(const std::shared_ptr<Connection>& connection);
  void remove(Connection& connection);

  // Whether `source` may have another connection. To make room, it may close one that has never
  // sent a message.
  [[nodiscard]] bool make_room_for_connection(const Source& source);
  // Somebody lacks memory: senders that hold some and make no progress are about to be dropped.
  void note_memory_pressure();
  // Has the connections of these sources store what has arrived, and calls `done` when all have
  // closed. One at a time.
  void drain(std::span<const Source* const> sources, EventLoop::Task done);

  // Counts input that nobody waits for, and ends the lingering once there is plenty.
  void note_lingering(std::size_t bytes);

  EventLoop& loop;
  Intake& intake;
  MemoryBudget budget;
  JsonReader json;
  Beat linger{loop, 200ms};  // Input that wants no acknowledgement waits to share a sync.
  Beat rest{loop, 10ms};     // A stream of small messages is read many at a time.
  Beat retry{loop, 100ms};
  Beat memory{loop, 100ms};  // Struck early whenever memory is given back.

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Connection>> snapshot() const;

  std::map<std::uint64_t, std::shared_ptr<Connection>> connections_;  // Oldest first.
  std::uint64_t last_id_ = 0;
  std::size_t lingering_bytes_ = 0;
  EventLoop::Timer patrol_{loop};
  bool patrol_is_due_ = false;
  std::size_t draining_ = 0;
  EventLoop::Task drained_;
};

}  // namespace gcsink
