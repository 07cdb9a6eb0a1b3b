#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <stdexcept>

#include "core/result.h"

namespace gcsink {

template <typename T>
void PrintTo(const Result<T>& result, std::ostream* out) {
  *out << (result ? "success" : "error: " + result.error().message);
}

namespace test {

// The value of a call that the test relies on. An error ends the test with its message.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

MATCHER_P2(FailsWith, kind, text, "") {
  return failed_with(arg, kind) && arg.error().message.contains(text);
}

}  // namespace test
}  // namespace gcsink
