#include "config/types.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "core/units.h"

namespace gcsink::config {
namespace {

// Spellings are separated by spaces, and the first is the one that we print.
struct Unit {
  std::string_view spellings;
  double scale;
};

constexpr std::array size_units{Unit{"t tb tib", 1024.0 * gib}, Unit{"g gb gib", gib},
                                Unit{"m mb mib", mib}, Unit{"k kb kib", kib},
                                Unit{" b byte bytes", 1}};
constexpr std::array time_units{Unit{"d day days", 86400}, Unit{"h hr hrs hour hours", 3600},
                                Unit{"m min mins minute minutes", 60},
                                Unit{"s  sec secs second seconds", 1}, Unit{"ms msec", 0.001}};

std::string without_digit_separators(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  return digits.starts_with('+') ? digits.substr(1) : digits;
}

std::optional<double> parse_quantity(std::string_view typed, std::span<const Unit> units) {
  const std::string text = to_lower(without_digit_separators(typed));
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = to_number<double>(std::string_view(text).substr(0, digits));
  const std::string_view suffix = trim(std::string_view(text).substr(digits));
  for (const Unit& unit : units) {
    if (amount && std::ranges::contains(split(unit.spellings, ' '), suffix)) {
      return *amount * unit.scale;
    }
  }
  return std::nullopt;
}

std::string show_quantity(double amount, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (amount >= unit.scale && std::fmod(amount, unit.scale) == 0) {
      return fmt::format("{}{}", amount / unit.scale, split(unit.spellings, ' ').front());
    }
  }
  return fmt::to_string(amount);
}

// Discarded unless the text is JSON of a depth that can be printed again without recursing far.
nlohmann::ordered_json parse_json(std::string_view text) {
  constexpr int deepest_json = 64;
  bool too_deep = false;
  const auto watch = [&](int depth, nlohmann::ordered_json::parse_event_t,
                         nlohmann::ordered_json&) {
    too_deep |= depth > deepest_json;
    return !too_deep;
  };
  nlohmann::ordered_json json = nlohmann::ordered_json::parse(text, watch, false, true);
  return too_deep ? nlohmann::ordered_json(nlohmann::ordered_json::value_t::discarded) : json;
}

Result<std::vector<std::string>> parse_list(std::string_view text) {
  std::vector<std::string> items;
  if (!text.starts_with('[')) {
    for (const std::string_view item : split(text, ',')) items.emplace_back(trim(item));
    while (!items.empty() && items.back().empty()) items.pop_back();
    return items;
  }
  const nlohmann::ordered_json array = parse_json(text);
  if (!array.is_array()) return fail(ErrorKind::invalid, R"(expected a,b or ["a", "b"])");
  for (const auto& item : array) {
    items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  return items;
}

Result<std::string> parse_json_object(std::string_view text) {
  const auto expected = fail(ErrorKind::invalid, "expected a JSON object, or key:value,key:value");
  if (text.empty()) return expected;
  if (trim(text).starts_with('{')) {
    const nlohmann::ordered_json object = parse_json(text);
    if (!object.is_object()) return expected;
    return object.dump();
  }
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const std::string& pair : TRY(parse_list(text))) {
    const std::size_t colon = pair.find(':');
    if (colon == std::string::npos) return expected;
    object[pair.substr(0, colon)] = pair.substr(colon + 1);
  }
  return object.dump();
}

std::string as_typed(const std::string& text) { return text; }

}  // namespace

Type<std::string> text() {
  return {"string", [](std::string_view typed) { return std::string(typed); }, as_typed};
}

Type<std::string> filled_text() {
  const auto parse = [](std::string_view typed) -> Result<std::string> {
    if (typed.empty()) return fail(ErrorKind::invalid, "expected some text");
    return std::string(typed);
  };
  return {"string", parse, as_typed};
}

Type<bool> flag() {
  const auto parse = [](std::string_view typed) -> Result<bool> {
    const std::string word = to_lower(typed);
    if (word.empty() || word.starts_with('#') || word == "true" || word == "yes") return true;
    if (word == "false" || word == "no") return false;
    return fail(ErrorKind::invalid, "expected true or false");
  };
  return {"bool", parse, [](bool value) { return fmt::to_string(value); }};
}

Type<std::int64_t> integer(std::int64_t lowest, std::int64_t highest) {
  const auto parse = [=](std::string_view typed) -> Result<std::int64_t> {
    const auto value = to_number<std::int64_t>(without_digit_separators(typed));
    if (value && *value >= lowest && *value <= highest) return *value;
    if (highest == std::numeric_limits<std::int64_t>::max()) {
      return fail(ErrorKind::invalid, "expected a whole number from {} up", lowest);
    }
    return fail(ErrorKind::invalid, "expected a whole number from {} to {}", lowest, highest);
  };
  return {"integer", parse, [](std::int64_t value) { return fmt::to_string(value); }};
}

Type<double> number(double lowest, double highest) {
  const auto parse = [=](std::string_view typed) -> Result<double> {
    const auto value = to_number<double>(without_digit_separators(typed));
    if (value && *value >= lowest && *value <= highest) return *value;
    return fail(ErrorKind::invalid, "expected a number from {} to {}", lowest, highest);
  };
  return {"number", parse, [](double value) { return fmt::to_string(value); }};
}

Type<std::uint64_t> size() {
  const auto parse = [](std::string_view typed) -> Result<std::uint64_t> {
    const auto bytes = parse_quantity(typed, size_units);
    if (bytes && *bytes >= 1 && *bytes < 0x1p62) return static_cast<std::uint64_t>(*bytes);
    return fail(ErrorKind::invalid, "expected a size above zero, such as 512k, 8m or 1.5g");
  };
  return {"size", parse, [](std::uint64_t value) {
            return show_quantity(static_cast<double>(value), size_units);
          }};
}

Type<Duration> duration() {
  const auto parse = [](std::string_view typed) -> Result<Duration> {
    constexpr double thousand_years = 1000 * 365.25 * 86400;
    const auto seconds = parse_quantity(typed, time_units);
    if (seconds && *seconds <= thousand_years) return from_seconds(*seconds);
    return fail(ErrorKind::invalid, "expected a time such as 30s, 10m, 1.5h or 1d");
  };
  return {"time", parse,
          [](Duration value) { return show_quantity(to_seconds(value), time_units); }};
}

Type<unsigned> permissions() {
  const auto parse = [](std::string_view typed) -> Result<unsigned> {
    if (typed.empty() || typed.size() > (typed.starts_with('0') ? 5 : 4) ||
        typed.find_first_not_of("01234567") < typed.size()) {
      return fail(ErrorKind::invalid, "expected octal permissions such as 0640");
    }
    return static_cast<unsigned>(std::stoul(std::string(typed), nullptr, 8));
  };
  return {"octal", parse, [](unsigned value) { return fmt::format("{:04o}", value); }};
}

Type<std::vector<std::string>> list() {
  return {"array", parse_list,
          [](const auto& items) { return fmt::to_string(fmt::join(items, ",")); }};
}

Type<std::string> json_object() { return {"hash", parse_json_object, as_typed}; }

Type<TimeZone> time_zone() { return {"zone", TimeZone::parse}; }

}  // namespace gcsink::config
