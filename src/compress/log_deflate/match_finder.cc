#include "compress/log_deflate/match_finder.h"

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "compress/log_deflate/avx2.h"

namespace gcsink {
namespace {

constexpr std::uint32_t vector_bytes = 32;
constexpr std::uint32_t stride = 2 * vector_bytes;
constexpr std::uint32_t hashed_bytes = 5;
// A shorter one takes more bits than its letters.
constexpr std::uint32_t shortest_worthwhile = 5;
// So many more literals cost less than a match that they save.
constexpr std::uint32_t literals_for_a_match = 3;
// Which bounds the work for each start.
constexpr std::uint32_t longest_look_back = 256;

GCSINK_AVX2 __m256i load_vector(const char* bytes) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
}

GCSINK_AVX2 __m128i load_half(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}

GCSINK_AVX2 void store_half(void* to, __m128i half) {
  _mm_storeu_si128(static_cast<__m128i*>(to), half);
}

GCSINK_AVX2 std::uint32_t bits_of(__m256i flags) { return _mm256_movemask_epi8(flags); }

// The bytes are compared as signed.
GCSINK_AVX2 __m256i is_between(__m256i bytes, char lowest, char highest) {
  return _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(static_cast<char>(lowest - 1))) &
         _mm256_cmpgt_epi8(_mm256_set1_epi8(static_cast<char>(highest + 1)), bytes);
}

// One bit for each of 64 bytes.
struct Letters {
  std::uint64_t ascii = 0;  // And digits.
  std::uint64_t leads = 0;  // Of UTF-8, whose scripts may have no spaces.
};

GCSINK_AVX2 Letters letters_at(const char* text) {
  Letters found;
  for (const std::uint32_t half : {0U, vector_bytes}) {
    const __m256i bytes = load_vector(text + half);
    const __m256i ascii =
        is_between(bytes, '0', '9') | is_between(bytes | _mm256_set1_epi8(0x20), 'a', 'z');
    found.ascii |= std::uint64_t{bits_of(ascii)} << half;
    found.leads |= std::uint64_t{bits_of(is_between(bytes, '\xC2', '\xF4'))} << half;
  }
  return found;
}

// For each byte, the places of the bits that it has set.
constexpr auto places_of_bits = [] {
  std::array<std::array<std::uint16_t, 8>, 256> all{};
  for (unsigned byte = 0; byte < all.size(); ++byte) {
    for (unsigned rest = byte, i = 0; rest != 0; rest &= rest - 1) {
      all[byte][i++] = static_cast<std::uint16_t>(std::countr_zero(rest));
    }
  }
  return all;
}();

// A bit for each of 64 bytes that differs from the one `distance` before it.
GCSINK_AVX2 std::uint64_t differences(const char* bytes, std::uint32_t distance) {
  const char* earlier = bytes - distance;
  const std::uint64_t low = bits_of(_mm256_cmpeq_epi8(load_vector(bytes), load_vector(earlier)));
  const std::uint64_t high = bits_of(
      _mm256_cmpeq_epi8(load_vector(bytes + vector_bytes), load_vector(earlier + vector_bytes)));
  return ~(high << vector_bytes | low);
}

GCSINK_AVX2 std::uint32_t end_of_repeat(std::string_view text, std::uint32_t at,
                                        std::uint32_t distance) {
  for (; at + stride <= text.size(); at += stride) {
    if (const std::uint64_t differing = differences(&text[at], distance)) {
      return at + std::countr_zero(differing);
    }
  }
  while (at < text.size() && text[at] == text[at - distance]) ++at;
  return at;
}

// Or `lowest`, if that is later.
GCSINK_AVX2 std::uint32_t start_of_repeat(std::string_view text, std::uint32_t at,
                                          std::uint32_t distance, std::uint32_t lowest) {
  for (; at > lowest && at >= distance + stride; at -= stride) {
    if (const std::uint64_t differing = differences(&text[at - stride], distance)) {
      return std::max(lowest, at - std::countl_zero(differing));
    }
  }
  while (at > std::max(lowest, distance) && text[at - 1] == text[at - 1 - distance]) --at;
  return std::max(lowest, at);
}

// All ones for each distance from 1 to farthest_match.
GCSINK_AVX2 __m128i within_reach(__m128i distances) {
  const __m128i less_one = _mm_sub_epi32(distances, _mm_set1_epi32(1));
  const __m128i windows = _mm_srli_epi32(less_one, std::countr_zero(MatchFinder::farthest_match));
  return _mm_cmpeq_epi32(windows, _mm_setzero_si128());
}

// Of four repeats from `at` on, the one that ends last, and among those the nearest.
GCSINK_AVX2 Match farthest_repeat(std::string_view text, std::uint32_t at, __m128i candidates) {
  std::array<std::uint32_t, 4> distances;
  store_half(&distances, candidates);
  std::uint64_t best = 0;
#pragma GCC unroll 4
  for (const std::uint32_t distance : distances) {
    best = std::max(best, std::uint64_t{end_of_repeat(text, at, distance)} << 32 | ~distance);
  }
  return {at, static_cast<std::uint32_t>(best >> 32), ~static_cast<std::uint32_t>(best)};
}

}  // namespace

void MatchFinder::reset(std::string_view text) {
  text_ = text;
  base_ = 0;
  table_ = {};
}

GCSINK_AVX2 void MatchFinder::find_word_starts() {
  const std::string_view text = text_.substr(base_);
  const auto end = static_cast<std::uint32_t>(std::min<std::size_t>(stretch, text.size()));
  std::uint16_t* next = starts_.data();
  std::uint64_t follows_letter = 0;
  __m128i place = _mm_setzero_si128();
  for (std::uint32_t at = 0; at < end; at += stride) {
    const char* bytes = &text[at];
    std::array<char, stride> padded;
    if (end - at < stride) {
      padded = {};
      bytes = static_cast<const char*>(std::memcpy(padded.data(), bytes, end - at));
    }
    const auto [ascii, leads] = letters_at(bytes);
    std::uint64_t starts = (ascii & ~(ascii << 1 | follows_letter)) | leads;
    starts |= starts == 0 ? 1 : 0;  // Or a long word could never be found again.
    follows_letter = ascii >> 63;
    // From a table, since a processor cannot predict how many there are.
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, starts >>= 8) {
      store_half(next, _mm_add_epi16(place, load_half(&places_of_bits[starts & 0xFF])));
      next += std::popcount(starts & 0xFF);
      place = _mm_add_epi16(place, _mm_set1_epi16(8));
    }
  }
  count_ = static_cast<std::uint32_t>(next - starts_.data());
  // Hashing reads eight bytes.
  while (count_ > 0 && starts_[count_ - 1] + sizeof(std::uint64_t) > text.size()) --count_;
}

// Entries with the same hash differ by their distance, and others by more than is in reach.
GCSINK_AVX2 void MatchFinder::look_up_word_starts() {
  const char* text = text_.data();
  const std::uint32_t base = base_;
  for (std::size_t i = 0, count = count_; i < count; ++i) {
    const std::uint32_t at = base + starts_[i];
    std::uint64_t word = 0;
    std::memcpy(&word, text + at, sizeof word);
    const std::uint64_t hash =
        word * (std::uint64_t{0x9E3779B185EBCA87} << (64 - 8 * hashed_bytes));
    const auto entry = static_cast<std::uint32_t>(hash >> 41) << position_bits | at;
    Row& row = table_[hash >> (64 - row_bits)];
    const __m128i earlier = load_half(&row);
    const __m128i own = _mm_set1_epi32(static_cast<int>(entry));
    store_half(&distances_[i], _mm_sub_epi32(own, earlier));
    store_half(&row, _mm_alignr_epi8(earlier, own, 12));
  }
}

GCSINK_AVX2 void MatchFinder::choose_matches(std::uint32_t from,
                                             std::vector<Match>& matches) const {
  const std::string_view text = text_;
  const std::uint32_t base = base_;
  std::uint32_t covered = matches.empty() ? from : matches.back().end;
  for (std::size_t i = 0, count = count_; i < count; ++i) {
    const std::uint32_t at = base + starts_[i];
    // A word whose hash takes in the byte that ended the last match may well go further.
    if (at + hashed_bytes <= covered) continue;
    const __m128i distances = load_half(&distances_[i]);
    const __m128i is_candidate = within_reach(distances);
    if (_mm_movemask_epi8(is_candidate) == 0) continue;

    // Trying the byte before in place of a missing candidate costs less than a branch. There is
    // such a byte, since the first position has no candidates.
    Match best =
        farthest_repeat(text, at, _mm_blendv_epi8(_mm_set1_epi32(1), distances, is_candidate));
    if (best.end <= covered) continue;
    const std::uint32_t before_last = matches.size() < 2 ? from : matches.end()[-2].end;
    const std::uint32_t lowest = std::max(before_last, at - std::min(at, longest_look_back));
    best.start = start_of_repeat(text, at, best.distance, lowest);

    const bool replaces_last =
        !matches.empty() && best.start <= matches.back().start + literals_for_a_match;
    if (!replaces_last) best.start = std::max(best.start, covered);
    if (best.end < best.start + shortest_worthwhile) continue;
    (replaces_last ? matches.back() : matches.emplace_back()) = best;
    covered = best.end;
  }
}

std::uint32_t MatchFinder::find(std::uint32_t from, std::uint32_t until,
                                std::vector<Match>& matches) {
  matches.clear();
  const auto size = static_cast<std::uint32_t>(text_.size());
  for (; base_ < std::min(until, size); base_ += stretch) {
    find_word_starts();
    look_up_word_starts();
    choose_matches(from, matches);
  }
  return std::max(std::min(base_, size), matches.empty() ? from : matches.back().end);
}

}  // namespace gcsink
