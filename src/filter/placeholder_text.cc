#include "filter/placeholder_text.h"

#include <algorithm>

#include "core/host.h"
#include "core/text.h"
#include "core/units.h"
#include "event/msgpack.h"
#include "ruby/regexp.h"
#include "ruby/strings.h"
#include "ruby/value.h"
#include "time/format.h"

namespace gcsink {
namespace {

std::optional<std::string_view> text_between(std::string_view opener, std::string_view text,
                                             std::string_view closer) {
  if (!text.starts_with(opener)) return std::nullopt;
  text.remove_prefix(opener.size());
  if (!text.ends_with(closer)) return std::nullopt;
  return text.substr(0, text.size() - closer.size());
}

}  // namespace

PlaceholderText::PlaceholderText(std::string_view text) {
  ruby::Matcher placeholder(ruby::Regexp::compile(R"(\$\{[^}]+\}|__[A-Z_]+__)").value());
  for (; placeholder.search(text).value_or(false); text = placeholder.after()) {
    if (!placeholder.before().empty())
      pieces_.emplace_back(Kind::text, std::string(placeholder.before()));
    const std::string_view written = *placeholder.group(0);
    pieces_.push_back(piece_named(text_between("${", written, "}").value_or("")));
    if (pieces_.back().kind == Kind::unknown) unknown_.emplace_back(written);
  }
  if (!text.empty()) pieces_.emplace_back(Kind::text, std::string(text));
}

PlaceholderText::Piece PlaceholderText::piece_named(std::string_view name) {
  if (name == "hostname") return {Kind::text, host_name()};
  if (name == "tag") return {Kind::tag};
  if (name == "time") return {Kind::time};
  if (const auto key = text_between("record[\"", name, "\"]")) {
    // A key that holds "][" is far less likely than an attempt to reach a nested field.
    if (!key->contains("\"][\"")) return {Kind::field, std::string(*key)};
  }
  for (const auto& [opener, kind] : {std::pair{"tag_parts[", Kind::tag_part},
                                     {"tag_prefix[", Kind::tag_prefix},
                                     {"tag_suffix[", Kind::tag_suffix}}) {
    const std::string_view digits = text_between(opener, name, "]").value_or("");
    const std::optional<std::int64_t> index = to_number<std::int64_t>(digits);
    if (index && std::to_string(*index) == digits) return {kind, "", *index};
  }
  return {Kind::unknown};
}

bool PlaceholderText::is_constant() const {
  return std::ranges::all_of(pieces_, [](const Piece& piece) {
    return piece.kind == Kind::text || piece.kind == Kind::unknown;
  });
}

void PlaceholderText::append(std::string_view tag, const Event& event, bool keeps_type,
                             Bytes& out) {
  MsgpackWriter writer(out);
  if (keeps_type && pieces_.size() == 1) {
    Piece& piece = pieces_.front();
    if (piece.kind == Kind::field) {
      const std::optional<std::string_view> value = find_in_map(event.record, piece.text);
      return value ? writer.raw(*value) : writer.nil();
    }
    const std::optional<std::string_view> text = text_for(piece, tag, event);
    return text ? writer.string(*text) : writer.nil();
  }
  joined_.clear_and_trim(mib);
  for (Piece& piece : pieces_) joined_.append(text_for(piece, tag, event).value_or(""));
  writer.string(joined_.view());
}

std::optional<std::string_view> PlaceholderText::text_for(Piece& piece, std::string_view tag,
                                                          const Event& event) {
  switch (piece.kind) {
    case Kind::text:
      return piece.text;
    case Kind::unknown:
      return std::nullopt;
    case Kind::tag:
      return tag;
    case Kind::time:
      if (piece.text.empty() || piece.number != event.time.seconds) {
        piece.number = event.time.seconds;
        piece.text = format_time("%Y-%m-%d %H:%M:%S %z", piece.number, 0, zone_);
      }
      return piece.text;
    case Kind::field:
      field_text_.clear_and_trim(mib);
      return find_in_map(event.record, piece.text).transform([this](std::string_view value) {
        return text_of(value, field_text_);
      });
    default:
      break;
  }
  // Ruby's split leaves out the empty parts at the end.
  while (tag.ends_with('.')) tag.remove_suffix(1);
  return ruby::part_of_tag(tag, piece.number).transform([&](std::string_view part) {
    return std::string_view(piece.kind == Kind::tag_prefix ? tag.begin() : part.begin(),
                            piece.kind == Kind::tag_suffix ? tag.end() : part.end());
  });
}

}  // namespace gcsink
