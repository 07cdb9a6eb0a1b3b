#include "buffer/description.h"

#include "event/msgpack_value.h"

namespace gcsink {

void encode_description(const Description& description, Bytes& out) {
  const auto& [key, seal, claim, layout] = description;
  MsgpackWriter writer(out);
  writer.map(layout.empty() ? 5 : 6);
  writer.string("slice");
  key.slice ? writer.integer(*key.slice) : writer.nil();
  writer.string("tag");
  key.tag ? writer.string(*key.tag) : writer.nil();
  writer.string("fields");
  writer.map(key.fields.size());
  for (const auto& [name, value] : key.fields) {
    writer.string(name);
    writer.string(value);
  }
  writer.string("seal");
  writer.array(seal ? 3 : 0);
  if (seal) {
    for (const auto number : {seal->sequence, seal->text_bytes, seal->records}) {
      writer.positive(number);
    }
  }
  writer.string("claim");
  writer.array(claim ? 2 : 0);
  if (claim) {
    writer.string(claim->claimant);
    writer.string(claim->name);
  }
  if (layout.empty()) return;
  writer.string("format");
  writer.string(layout);
}

std::optional<Description> decode_description(std::string_view bytes) {
  const auto map = MsgpackValue::from_unchecked(bytes, 2);
  if (!map["fields"].is_map()) return std::nullopt;

  Description description{{map["slice"].integer(), map["tag"].text(), map["fields"].text_pairs()}};
  if (const auto seal = map["seal"].children(); seal.size() == 3) {
    description.seal = {seal[0].count(), seal[1].count(), seal[2].count()};
  }
  if (const auto claim = map["claim"].children(); claim.size() == 2) {
    description.claim = {claim[0].text().value_or(""), claim[1].text().value_or("")};
  }
  description.layout = map["format"].text().value_or("");
  return description;
}

Bytes encode_times(const TimeBounds& times) {
  Bytes bytes;
  MsgpackWriter writer(bytes);
  writer.array(2);
  writer.integer(times.earliest);
  writer.integer(times.latest);
  return bytes;
}

std::optional<TimeBounds> decode_times(std::string_view bytes) {
  const auto both = MsgpackValue::from_unchecked(bytes, 1).children();
  if (both.size() != 2 || !both[0].integer() || !both[1].integer()) return std::nullopt;
  return TimeBounds{*both[0].integer(), *both[1].integer()};
}

}  // namespace gcsink
