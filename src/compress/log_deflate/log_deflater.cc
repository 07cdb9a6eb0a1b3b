#include "compress/log_deflate/log_deflater.h"

namespace gcsink {

bool LogDeflater::is_available() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("lzcnt") &&
         __builtin_cpu_supports("popcnt");
}

void LogDeflater::compress(std::string_view text, std::size_t history, bool is_last, Bytes& out) {
  constexpr std::uint32_t text_of_a_block = 128 * 1024;
  finder_.reset(text);
  for (auto start = static_cast<std::uint32_t>(history); start < text.size();) {
    const std::uint32_t end = finder_.find(start, start + text_of_a_block, matches_);
    writer_.write(text, start, end, matches_, out);
    start = end;
  }
  writer_.finish(is_last, out);
}

}  // namespace gcsink
