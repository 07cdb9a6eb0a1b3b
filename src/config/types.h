// The types that an option can have: how its text is read, and how a default is shown.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/clock.h"
#include "core/result.h"
#include "core/text.h"
#include "time/zone.h"

namespace gcsink::config {

template <typename T>
struct Type {
  std::string name;
  // An error says what was expected, and never repeats the text, which may be a secret.
  std::function<Result<T>(std::string_view)> parse;
  std::function<std::string(const T&)> show = [](const T&) { return std::string(); };
};

Type<std::string> text();
// The same, but not empty. An OptionTable therefore takes an empty one as not set.
Type<std::string> filled_text();
// true, false, yes or no in any case. An option with no value, or only a comment, is true.
Type<bool> flag();
Type<std::int64_t> integer(std::int64_t lowest = 0,
                           std::int64_t highest = std::numeric_limits<std::int64_t>::max());
Type<double> number(double lowest, double highest);
// Bytes, with k, m, g or t for powers of 1,024: 512, 1.5k, 8MB.
Type<std::uint64_t> size();
// Seconds, with s, m, h or d: 30, 0.5, 10m, 1.5h, 10min.
Type<Duration> duration();
// Octal permission bits.
Type<unsigned> permissions();
// a,b or ["a", "b"]
Type<std::vector<std::string>> list();
// {"a": 1} or a:1,b:2, as the text of a JSON object.
Type<std::string> json_object();
Type<TimeZone> time_zone();

// A list() whose items `parse_item` reads.
template <typename T>
Type<std::vector<T>> list_of(std::string name, Result<T> (*parse_item)(std::string_view)) {
  const auto parse = [parse_item](std::string_view text) -> Result<std::vector<T>> {
    const std::vector<std::string> texts = TRY(list().parse(text));
    std::vector<T> items;
    items.reserve(texts.size());
    for (const std::string& item : texts) items.push_back(TRY(parse_item(item)));
    return items;
  };
  return {std::move(name), parse};
}

// One of some words, in any case.
template <typename T>
Type<T> choice(const std::vector<std::pair<std::string, T>>& words) {
  std::string names;
  for (const auto& word : words) names += (names.empty() ? "" : ", ") + word.first;
  const auto parse = [words, names](std::string_view text) -> Result<T> {
    for (const auto& [word, value] : words) {
      if (to_lower(word) == to_lower(text)) return value;
    }
    return fail(ErrorKind::invalid, "expected one of {}", names);
  };
  const auto show = [words](const T& wanted) {
    for (const auto& [word, value] : words) {
      if (value == wanted) return word;
    }
    return std::string();
  };
  return {names, parse, show};
}

}  // namespace gcsink::config
