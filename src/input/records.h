// What sources do to an event before the outputs see it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/msgpack.h"
#include "event/event.h"

namespace gcsink {

struct TextField {
  std::string name;
  std::string value;
};

// Replaces `out` with the checked map `record`, less the key `removed` and with `added`, whose
// names must differ. As in Ruby, a key that is there already keeps its place.
void edit_record(std::string_view record, std::optional<std::string_view> removed,
                 std::span<const TextField> added, Bytes& out);

EventTime current_event_time();

// The time that an integer, a float or an EventTime stands for, if it is in range.
// A float is read as its shortest decimal, so 0.1 is exactly a tenth of a second.
std::optional<EventTime> to_event_time(const Token& token);

}  // namespace gcsink
