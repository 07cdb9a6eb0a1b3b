#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace gcsink::test {

// Each fuzzer defines it.
void fuzz(std::string_view input);

// libFuzzer keeps the input that breaks a promise.
inline void require(bool is_kept, const char* promise) {
  if (is_kept) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

// Zero once the input has run out.
inline std::uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<std::uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

}  // namespace gcsink::test

extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  gcsink::test::fuzz({data, size});
  return 0;
}
