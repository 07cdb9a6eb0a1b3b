// Finds repeats in logs. They begin where words do, so only those places are hashed and searched,
// which is about a sixth of all. A match then grows in both directions.
//
// It needs AVX2, and reads nothing outside the text.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gcsink {

// The bytes from `start` to `end` repeat those `distance` before them. It may be of any length.
struct Match {
  std::uint32_t start;
  std::uint32_t end;
  std::uint32_t distance;
};

class MatchFinder {
 public:
  static constexpr std::uint32_t shortest_match = 3;
  static constexpr std::uint32_t farthest_match = 32768;
  static constexpr int position_bits = 21;
  static constexpr std::uint32_t largest_text = (1U << position_bits) - 2 * farthest_match;

  // The caller keeps `text` alive.
  void reset(std::string_view text);

  // The matches from `from` until about `until`, in order. Returns where they and the literals
  // between them end, which is where the next call must begin.
  std::uint32_t find(std::uint32_t from, std::uint32_t until, std::vector<Match>& matches);

 private:
  static constexpr std::uint32_t stretch = 4096;
  static constexpr int row_bits = 12;

  // An entry is more bits of a hash, followed by the position that was hashed. Newest first.
  using Row = std::array<std::uint32_t, 4>;

  void find_word_starts();
  void look_up_word_starts();
  void choose_matches(std::uint32_t from, std::vector<Match>& matches) const;

  std::string_view text_;
  std::uint32_t base_ = 0;  // Where the stretch begins that is searched next.
  std::array<Row, 1U << row_bits> table_;

  // Of that stretch, and counted from its start. find_word_starts() writes up to eight too many.
  std::uint32_t count_ = 0;
  std::array<std::uint16_t, stretch + 8> starts_;
  std::array<Row, stretch> distances_;  // To the candidates. Any that is out of reach is none.
};

}  // namespace gcsink
