#include "upload/name_time.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "core/text.h"
#include "core/time_format.h"
#include "core/time_parser.h"

namespace gcsink {
namespace {

// The text of the first of `letters` that the name has.
std::optional<std::string_view> time_text_of(const TimeTexts& texts, std::string_view letters) {
  for (const char letter : letters) {
    if (texts.contains(letter)) return trim(texts.at(letter));
  }
  return std::nullopt;
}

std::optional<int> time_number_of(const TimeTexts& texts, std::string_view letters) {
  return time_text_of(texts, letters).and_then(to_number<int>);
}

std::optional<int> month_of(const TimeTexts& texts) {
  const auto word = time_text_of(texts, "Bbh");
  if (!word || texts.contains('m')) return time_number_of(texts, "m");
  const std::size_t place =
      std::string_view("janfebmaraprmayjunjulaugsepoctnovdec").find(to_lower(word->substr(0, 3)));
  return place == std::string_view::npos ? 0 : static_cast<int>(place / 3 + 1);
}

std::optional<int> hour_of(const TimeTexts& texts) {
  const auto half = time_text_of(texts, "pP");
  const auto hour_12 = time_number_of(texts, "Il");
  if (!half || !hour_12) return time_number_of(texts, "Hk");
  return *hour_12 % 12 + (to_lower(*half) == "pm" ? 12 : 0);
}

// As if the zone were UTC.
std::optional<TimeSpan> clock_span_of(const TimeTexts& texts) {
  using namespace std::chrono;
  const auto full_year = time_number_of(texts, "Y").or_else([&] {
    return time_number_of(texts, "y").transform([](int two) {
      return two + (two < 69 ? 2000 : 1900);
    });
  });
  if (!full_year) return std::nullopt;
  const auto month_number = month_of(texts);
  const auto day_number = month_number ? time_number_of(texts, "de") : std::nullopt;
  const auto day_of_year = day_number ? std::nullopt : time_number_of(texts, "j");
  const year_month_day date =
      year(*full_year) / (day_of_year ? 1 : month_number.value_or(1)) / day_number.value_or(1);
  if (!date.ok()) return std::nullopt;

  const auto second_of = [](sys_days day) { return sys_seconds(day).time_since_epoch().count(); };
  std::int64_t start = second_of(sys_days(date) + days(day_of_year.value_or(1) - 1));
  if (!day_number && !day_of_year) {
    return TimeSpan{start, second_of(date + months(month_number ? 1 : 12))};
  }
  std::int64_t length = 86'400;
  const std::array<std::pair<std::optional<int>, std::int64_t>, 3> clock{
      {{hour_of(texts), 3600}, {time_number_of(texts, "M"), 60}, {time_number_of(texts, "S"), 1}}};
  for (const auto& [count, unit] : clock) {
    if (!count) break;
    if (*count * unit >= length) return std::nullopt;
    start += *count * unit;
    length = unit;
  }
  return TimeSpan{start, start + length};
}

}  // namespace

std::string TimeCodePattern::expand(std::string_view code) {
  // clang-format off
  switch (code.back()) {
    case 'c': return "%a %b %e %H:%M:%S %Y";
    case 'D': case 'x': return "%m/%d/%y";
    case 'F': return "%Y-%m-%d";
    case 'T': case 'X': return "%H:%M:%S";
    case 'R': return "%H:%M";
    case 'r': return "%I:%M:%S %p";
    case 'v': return "%e-%^b-%Y";
    default: return std::string(code);
  }
  // clang-format on
}

// Flags and widths change what a code prints, so its shape is learnt from a spread of times.
TimeCodePattern::TimeCodePattern(std::string_view code) : letter_(code.back()) {
  constexpr std::int64_t year_2009 = 1'230'768'000;
  constexpr std::int64_t step = 86'400 + 3600 + 61;
  for (std::int64_t i = 0; i < 400; ++i) {
    const auto zone = TimeZone::fixed(i % 2 == 0 ? 19'800 : -36'000);
    const std::string sample = format_time(code, year_2009 + i * step, 0, zone);
    shortest_ = std::min(shortest_, sample.size());
    longest_ = std::max(longest_, sample.size());
    for (const char character : sample) {
      if (!alphabet_.contains(character)) alphabet_ += character;
    }
  }
  if (alphabet_.find_first_of("0123456789") != std::string::npos) alphabet_ += "0123456789";
  // These vary in ways that the samples do not show.
  if (letter_ == 's') shortest_ = 1;
  if (letter_ == 's') longest_ = std::max<std::size_t>(longest_, 12);
  if (letter_ == 'Z') {
    longest_ = 6;
    alphabet_ = "ABCDEFGHIJKLMNOPQRSTUVWXYZ+-0123456789";
  }
}

bool TimeCodePattern::accepts(std::string_view text) const {
  return text.size() >= shortest_ && text.size() <= longest_ &&
         text.find_first_not_of(alphabet_) == std::string_view::npos;
}

std::optional<TimeSpan> span_of(const TimeTexts& texts, const TimeZone& zone) {
  if (const auto second = time_text_of(texts, "s").and_then(to_number<std::int64_t>)) {
    return TimeSpan{*second, *second + 1};
  }
  return clock_span_of(texts).transform([&](TimeSpan clock) {
    return TimeSpan{ClockReading::find(clock.start, zone).earliest,
                    ClockReading::find(clock.end - 1, zone).latest + 1};
  });
}

}  // namespace gcsink
