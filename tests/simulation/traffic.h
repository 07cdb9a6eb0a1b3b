#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipeline/batcher.h"
#include "pipeline/submission.h"
#include "simulation/hazards.h"
#include "simulation/ledger.h"

namespace gcsink::test {

// Messages from a sender, or the lines of a file.
struct Traffic final : Messages {
  struct Message {
    std::int64_t time;
    std::vector<Ledger::Entry> entries;  // Of one tag.
    bool is_malformed = false;           // After its last entry.
  };

  Message& add_any(TimePoint now, Dice& dice, Ledger& ledger) {
    Message& message = list.emplace_back(unix_seconds(now) + dice.pick({0, 0, 0, -30, -300, 3000}));
    const std::string tag = dice.pick({"web", "web", "db"});
    for (int count = 1 + dice.below(5); count > 0; --count) {
      // Now and then one that is compressed at once, or written before the transaction ends.
      const int size = dice.one_in(200) ? dice.pick({140'000, 270'000}) : dice.below(90);
      message.entries.push_back(ledger.issue(tag, size));
    }
    return message;
  }

  [[nodiscard]] std::size_t size() const override { return list.size(); }
  std::string_view tag(std::size_t message) override { return list[message].entries.front().tag; }
  [[nodiscard]] std::uint64_t measure(std::size_t /*message*/) const override { return 0; }
  Result<void> decode(std::size_t message, Batcher& batcher) override {
    for (std::int64_t time = list[message].time; const auto& entry : list[message].entries) {
      TRY(batcher.add({std::exchange(time, time + 20)}, entry.record));
    }
    TRY(batcher.flush());
    if (list[message].is_malformed) return fail(ErrorKind::invalid, "malformed");
    if (on_decoded) on_decoded(message);
    return {};
  }

  std::vector<Message> list;
  std::function<void(std::size_t message)> on_decoded;
};

}  // namespace gcsink::test
