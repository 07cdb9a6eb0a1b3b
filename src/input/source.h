#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "input/delivery.h"
#include "input/source_options.h"
#include "observe/log.h"
#include "observe/metrics.h"

namespace gcsink {

// What the connections of one running <source> share. Its functions are thread-safe.
struct Source {
  // Counts and logs a message that is not taken.
  void note_refusal(const Address& sender, std::string_view cause);
  // Counts what a receipt says, and logs anything amiss.
  void note_receipt(const Address& sender, const Receipt& receipt);

  std::shared_ptr<const SourceOptions> options;
  std::string label;
  std::shared_ptr<SourceProbe> probe;
  std::size_t connections = 0;  // The network thread's.
  // Apart, so that one kind of trouble does not hide another.
  log::Throttle sender_faults;
  log::Throttle odd_events;
  log::Throttle own_faults;
};

}  // namespace gcsink
