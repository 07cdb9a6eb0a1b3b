#pragma once

#include <cstdint>
#include <string>

namespace gcsink {

// "1 event" or "2 events", for messages.
inline std::string plural(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace gcsink
