#pragma once

#include <cstdint>

#include "core/result.h"

namespace gcsink {

// Bounds the work that one message can cause. An entry costs about the same however small it is,
// and a few kilobytes of gzip can hold millions. Real ones are not that small: Fluentd's smallest
// with a field takes ten bytes. Counting along the way refuses a message of smaller ones early.
class EntryTally {
 public:
  static constexpr std::uint64_t free_entries = 1'000'000;
  static constexpr std::uint64_t bytes_per_entry = 8;

  // Takes entries, valid or not, and the bytes that they have when decompressed.
  [[nodiscard]] Result<void> add(std::uint64_t entries, std::uint64_t bytes) {
    entries_ += entries;
    bytes_ += bytes;
    if (entries_ <= free_entries + bytes_ / bytes_per_entry) [[likely]]
      return {};
    return fail(ErrorKind::too_large,
                "a message has more than {} entries plus one for every {} bytes; send fewer at a "
                "time",
                free_entries, bytes_per_entry);
  }

 private:
  std::uint64_t entries_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace gcsink
