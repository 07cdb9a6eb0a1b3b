#include "time/fields.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "time/cursor.h"

namespace gcsink {
namespace {

constexpr int one_hour = 3600;
constexpr int last_year = 9999;

std::int64_t start_of_month(int year, int month) {
  const std::chrono::sys_days day = std::chrono::year(year) / month / 1;
  return day.time_since_epoch().count() * seconds_in_a_day;
}

std::chrono::year_month_day date_of(std::int64_t reading) {
  return std::chrono::floor<std::chrono::days>(from_unix_seconds(reading));
}

// +9, +09, +0900, +09:00 or +09:00:00.
std::optional<int> numeric_offset(TimeCursor cursor) {
  const bool is_west = cursor.skip('-');
  if (!is_west && !cursor.skip('+')) return std::nullopt;
  const std::optional<int> hours = cursor.number(cursor.count_digits() == 3 ? 1 : 2, 0, 24);
  if (!hours) return std::nullopt;
  int seconds = *hours * one_hour;
  for (const int unit : {60, 1}) {
    if (cursor.at_end()) break;
    cursor.skip(':');
    const std::optional<int> count = cursor.number(2, 0, 59);
    if (!count) return std::nullopt;
    seconds += *count * unit;
  }
  return cursor.at_end() ? std::optional(is_west ? -seconds : seconds) : std::nullopt;
}

// Ruby knows the zones of RFC 2822, and what the machine's own zone is called.
std::optional<int> named_offset(std::string_view name, int year) {
  const auto is = [name](std::string_view known) {
    return name.size() == known.size() && TimeCursor(name).skip_word(known);
  };
  constexpr std::array american{"edt", "est", "cdt", "cst", "mdt", "mst", "pdt", "pst"};
  for (int index = 0; index < std::ssize(american); ++index) {
    if (is(american[index])) return -(4 + (index + 1) / 2) * one_hour;
  }
  constexpr std::string_view military = "yxwvutsrqponzabcdefghiklm";
  if (const std::size_t at = military.find(static_cast<char>(name.front() | 0x20));
      name.size() == 1 && at != std::string_view::npos) {
    return (static_cast<int>(at) - 12) * one_hour;
  }
  static const TimeZone local = TimeZone::local();
  for (const int month : {1, 7}) {
    const TimeZone::Offset offset = local.offset_at(start_of_month(year, month));
    if (is(offset.abbreviation)) return offset.seconds;
  }
  return std::nullopt;
}

std::optional<int> offset_of_zone(std::string_view zone, int year) {
  if (zone == "Z") return 0;
  if (zone.front() == '+' || zone.front() == '-') return numeric_offset(TimeCursor(zone));
  TimeCursor cursor(zone);
  if (!cursor.skip_universal_zone()) return named_offset(zone, year);
  return cursor.at_end() ? 0 : numeric_offset(cursor);
}

// As in Ruby, the 30th of February is a day in March.
std::int64_t reading_of(const TimeFields& fields) {
  const std::int64_t month =
      start_of_month(*fields.year, fields.day_of_year ? 1 : fields.month.value_or(1));
  return month + (fields.day_of_year.value_or(fields.day.value_or(1)) - 1) * seconds_in_a_day +
         fields.hour.value_or(0) * one_hour + fields.minute.value_or(0) * 60 +
         fields.second.value_or(0);
}

bool is_in_range(const TimeFields& fields) {
  const auto within = [](std::optional<int> field, int lowest, int highest) {
    return !field || (*field >= lowest && *field <= highest);
  };
  const bool ends_day = fields.hour == 24;
  return within(fields.year, -last_year, last_year) && within(fields.month, 1, 12) &&
         within(fields.day, 1, 31) && within(fields.hour, 0, 24) &&
         within(fields.minute, 0, ends_day ? 0 : 59) && within(fields.second, 0, ends_day ? 0 : 60);
}

}  // namespace

std::optional<ParsedTime> TimeResolver::resolve(const TimeFields& fields, std::int64_t now) {
  if (fields.unix_seconds) return ParsedTime{*fields.unix_seconds, fields.nanoseconds};
  if (!is_in_range(fields)) return std::nullopt;
  std::optional<int> offset;
  if (!fields.zone.empty()) {
    offset = offset_of_zone(fields.zone, fields.year ? *fields.year : int{date_of(now).year()});
    if (!offset) return std::nullopt;
  }
  const std::optional<std::int64_t> seconds =
      fields.year ? to_moment(reading_of(fields), offset) : without_year(fields, offset, now);
  if (!seconds) return std::nullopt;
  return ParsedTime{*seconds, fields.nanoseconds};
}

// Where the clocks change, Ruby takes the offset from before the change.
std::int64_t TimeResolver::to_moment(std::int64_t reading, std::optional<int> offset) {
  if (offset) return reading - *offset;
  if (reading <= 0 || last_minute_ != reading / 60) {
    const auto [earliest, latest] = ClockReading::find(reading, zone_);
    const bool is_shown = earliest + zone_.offset_at(earliest).seconds == reading;
    last_offset_ = reading - (is_shown ? earliest : latest);
    last_minute_ = reading / 60;
  }
  return reading - last_offset_;
}

std::optional<std::int64_t> TimeResolver::without_year(TimeFields fields, std::optional<int> offset,
                                                       std::int64_t now) {
  const std::int64_t shown = now + (offset ? *offset : zone_.offset_at(now).seconds);
  const std::chrono::year_month_day today = date_of(shown);
  fields.year = int{today.year()};
  if (fields.month || fields.day_of_year) {
    if (missing_year_ == MissingYear::current) return to_moment(reading_of(fields), offset);
    const int first_tried = ++*fields.year;
    for (; *fields.year >= first_tried - 1 - most_years_between_leap_days; --*fields.year) {
      if (fields.month == 2 && fields.day == 29 && !std::chrono::year(*fields.year).is_leap()) {
        continue;
      }
      const std::int64_t reading = reading_of(fields);
      if (reading <= shown + seconds_in_a_day) return to_moment(reading, offset);
    }
    return std::nullopt;
  }
  if (!fields.day && !fields.hour && !fields.minute && !fields.second) return std::nullopt;
  fields.month = static_cast<int>(unsigned{today.month()});
  const std::array<std::pair<std::optional<int>*, std::int64_t>, 3> from_now{
      {{&fields.day, unsigned{today.day()}},
       {&fields.hour, shown % seconds_in_a_day / one_hour},
       {&fields.minute, shown % one_hour / 60}}};
  for (const auto& [field, value] : from_now) {
    if (*field) break;
    *field = static_cast<int>(value);
  }
  return to_moment(reading_of(fields), offset);
}

}  // namespace gcsink
