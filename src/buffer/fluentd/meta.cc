#include "buffer/fluentd/meta.h"

#include "event/msgpack_value.h"
#include "ruby/value.h"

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
  const auto map = MsgpackValue::from_unchecked(bytes, deepest_nesting);
  if (!map.is_map()) return std::nullopt;

  FluentdMeta meta{{map["timekey"].integer(), map["tag"].text()}, map["s"].count()};
  constexpr std::int64_t farthest = std::int64_t{1} << 38;  // Beyond the year 9999.
  if (meta.key.slice.value_or(0) < -farthest || meta.key.slice > farthest) return std::nullopt;
  for (const auto& [name, value] : map["variables"].pairs()) {
    if (name.text() == "gcsink_rows") {
      meta.layout = meta_text(value.bytes());
    } else {
      meta.key.fields.emplace_back(meta_text(name.bytes()), meta_text(value.bytes()));
    }
  }
  return meta;
}

}  // namespace gcsink
