#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ship/entry_reader.h"
#include "ship/input.h"
#include "ship/set_aside_file.h"
#include "ship/shipment.h"
#include "ship/shipped_texts.h"

namespace gcsink {

// All the input of one `gcsink ship`. It is first checked, and then fed to a Shipment.
class Backlog {
 public:
  // `shipped` is null without --once, and must outlive it.
  Backlog(std::vector<ShipInput> inputs, ReadingOptions options, ShippedTexts* shipped);

  // Reads the regular files to their ends.
  [[nodiscard]] Result<void> check();
  // The events before a bad line are passed on too. `aside` may be null.
  [[nodiscard]] Result<void> feed(Shipment& shipment, SetAsideFile* aside);

  // The events of regular files are counted by check(), and those of a pipe by feed().
  [[nodiscard]] std::uint64_t events() const { return events_; }

 private:
  struct Item {
    ShipInput input;
    ShippedTexts::Found found;
    TextMark end;  // With --once: how far the check came.
  };

  // The entries of one input that do not parse.
  struct Faults {
    std::uint64_t count = 0;
    std::string first;
  };

  Result<void> check_file(Item& item, ProgressLine& progress);
  Result<void> feed_entries(Item& item, EntryReader& reader, Shipment& shipment,
                            SetAsideFile* aside);
  Result<void> read(Item& item, const std::function<Result<void>(EntryReader&)>& use);
  void count(const Item& item, const EntryReader::Entry& entry);

  std::vector<Item> items_;
  const ReadingOptions options_;
  ShippedTexts* const shipped_;
  std::uint64_t events_ = 0;
  Faults faults_;
};

}  // namespace gcsink
