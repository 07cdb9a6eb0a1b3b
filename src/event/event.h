#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace gcsink {

struct EventTime {
  // The end of the year 9999, past which no time format is defined.
  static constexpr std::int64_t last_second = 253'402'300'799;

  std::int64_t seconds = 0;  // At most last_second from 1970, either way.
  std::uint32_t nanoseconds = 0;
  // False if the sender gave whole seconds, which Fluentd prints differently as a float.
  bool has_fraction = true;
};

struct Event {
  EventTime time;
  // A MessagePack map that has passed MsgpackReader::checked_value().
  std::string_view record;
};

// Events of one tag, as views into the sender's bytes. Valid only during the call that gets it.
struct Batch {
  std::string_view tag;
  std::span<const Event> events;
};

}  // namespace gcsink
