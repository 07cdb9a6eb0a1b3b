#include "buffer/fluentd_meta.h"

#include "core/msgpack.h"
#include "core/ruby_value.h"

namespace gcsink {
namespace {

std::string meta_text(std::string_view value) {
  Bytes text;
  append_as_text(value, text);
  return std::string(text.view());
}

}  // namespace

std::optional<FluentdMeta> parse_fluentd_meta(std::string_view bytes) {
  // Two marker bytes and a length, which old versions lack. Stale bytes may follow the map.
  constexpr std::size_t prefix_size = 6;
  if (bytes.starts_with('\xC1') && bytes.size() > prefix_size) bytes.remove_prefix(prefix_size);
  const auto map = MsgpackReader(bytes).checked_value(deepest_nesting);
  if (!map || MsgpackReader(*map).next().type != Token::Type::map) return std::nullopt;
  const auto entry = [&](std::string_view key) {
    return MsgpackReader(find_in_map(*map, key).value_or("\xC0"));
  };

  FluentdMeta meta;
  if (const Token slice = entry("timekey").next(); slice.is_integer()) {
    constexpr std::int64_t farthest = std::int64_t{1} << 38;  // Beyond the year 9999.
    if (slice.integer() < -farthest || slice.integer() > farthest) return std::nullopt;
    meta.key.slice = slice.integer();
  }
  if (const Token tag = entry("tag").next(); tag.is_text()) meta.key.tag = tag.bytes;
  if (const Token size = entry("s").next(); size.type == Token::Type::positive) {
    meta.records = size.number;
  }
  if (MsgpackReader variables = entry("variables"); variables.peek().type == Token::Type::map) {
    for (std::uint64_t left = variables.next().number; left > 0; --left) {
      std::string name = meta_text(variables.value());
      meta.key.fields.emplace_back(std::move(name), meta_text(variables.value()));
    }
  }
  return meta;
}

}  // namespace gcsink
