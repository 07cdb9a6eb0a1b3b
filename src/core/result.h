#pragma once

#include <fmt/format.h>

#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace gcsink {

// What the caller can do about a failure. The message says the rest.
enum class ErrorKind {
  invalid,            // Bad input or a refused request: repeating it cannot help.
  too_large,          // Input past a stated limit.
  full,               // No room in a buffer or on a disk; there may be later.
  io,                 // Any other failure of a local file, socket or program.
  damaged,            // Stored bytes fail their checksum or cannot be decoded.
  not_found,          // No such file, object or bucket.
  name_taken,         // The name, or the lock, belongs to somebody.
  unavailable,        // The service did not answer, or asked for a retry.
  unauthenticated,    // No credentials, or the service does not accept them.
  permission_denied,  // The account may not do this.
  policy_refused,     // A policy of the bucket or organisation forbids it.
};

// A message says what failed and what to do next. It never holds a secret or a record.
struct Error {
  ErrorKind kind;
  std::string message;
};

template <typename T>
using Result = std::expected<T, Error>;

template <typename... Args>
[[nodiscard]] std::unexpected<Error> fail(ErrorKind kind, fmt::format_string<Args...> format,
                                          Args&&... args) {
  return std::unexpected(Error{kind, fmt::format(format, std::forward<Args>(args)...)});
}

// "<action>: <the text of errno>", with the kind that errno implies.
[[nodiscard]] std::unexpected<Error> fail_errno(std::string_view action);

template <typename T>
[[nodiscard]] bool failed_with(const Result<T>& result, ErrorKind kind) {
  return !result && result.error().kind == kind;
}

}  // namespace gcsink

// Yields the value of a Result, or returns its error from the enclosing function. Keep it out of a
// braced list, where that return would leak the elements before it.
#define TRY(...)                                                                \
  ({                                                                            \
    auto tried_result = (__VA_ARGS__);                                          \
    if (!tried_result) return std::unexpected(std::move(tried_result).error()); \
    *std::move(tried_result);                                                   \
  })
