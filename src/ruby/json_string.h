// JSON strings, escaped as Ruby does it. A byte that is not part of valid UTF-8 becomes the four
// characters \xFF, so the result is always valid JSON.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gcsink {

// The functions here write at `to` and return the new end. They need this much room.
constexpr std::size_t json_room(std::size_t input_size) { return 6 * input_size + 64; }

// Without the quotes, and one character at a time.
char* escape_json_portably(std::string_view text, char* to);

// The same result, sixteen bytes at a time where the processor can.
char* escape_json(std::string_view text, char* to);

// With the quotes. Memory up to `readable_end` may be read, which spares short strings a loop.
inline char* write_json_string(std::string_view text, [[maybe_unused]] const char* readable_end,
                               char* to) {
  *to++ = '"';
#ifdef __SSE2__
  while (readable_end - text.data() >= 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data()));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), bytes);
    // Flipping one bit puts the quote just above the controls. The comparison is signed, so it also
    // stops at everything beyond ASCII.
    const __m128i stops = _mm_cmplt_epi8(bytes ^ _mm_set1_epi8(' ' ^ '"'), _mm_set1_epi8(' ' + 1)) |
                          _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
    const std::size_t plain = std::countr_zero(_mm_movemask_epi8(stops) | 0x10000U);
    if (plain >= text.size()) {
      to[text.size()] = '"';
      return to + text.size() + 1;
    }
    if (plain < 16) break;
    to += 16;
    text.remove_prefix(16);
  }
#endif
  to = escape_json(text, to);
  *to = '"';
  return to + 1;
}

}  // namespace gcsink
