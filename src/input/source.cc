#include "input/source.h"

namespace gcsink {

void Source::note_refusal(const Address& sender, std::string_view cause) {
  ++probe->messages_refused;
  sender_faults.warn("refused input from {}: {}", sender, cause);
}

void Source::note_receipt(const Address& sender, const Receipt& receipt) {
  probe->events_received += receipt.events;
  probe->events_invalid += receipt.skipped;
  if (receipt.skipped > 0) {
    odd_events.warn(
        "skipped {} invalid entries from {}: a log event needs a time and a record "
        "that is a map",
        receipt.skipped, sender);
  }
  if (receipt.obstacle == Receipt::Obstacle::malformed)
    note_refusal(sender, receipt.error->message);
  if (receipt.obstacle == Receipt::Obstacle::failure) {
    own_faults.warn("cannot buffer events from {} yet: {}", sender, receipt.error->message);
  }
}

}  // namespace gcsink
