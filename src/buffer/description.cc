#include "buffer/description.h"

#include "core/msgpack.h"

namespace gcsink {
namespace {

// A reader at the value under `key`, or at a nil.
MsgpackReader description_entry(std::string_view map, std::string_view key) {
  return MsgpackReader(find_in_map(map, key).value_or("\xC0"));
}

}  // namespace

void encode_description(const Description& description, Bytes& out) {
  const auto& [key, seal, claim] = description;
  MsgpackWriter writer(out);
  writer.map(5);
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
}

std::optional<Description> decode_description(std::string_view bytes) {
  const auto map = MsgpackReader(bytes).checked_value(2);
  if (!map || !find_in_map(*map, "fields")) return std::nullopt;

  Description description;
  if (const Token slice = description_entry(*map, "slice").next(); slice.is_integer()) {
    description.key.slice = slice.integer();
  }
  if (const Token tag = description_entry(*map, "tag").next(); tag.is_text()) {
    description.key.tag = tag.bytes;
  }
  MsgpackReader fields = description_entry(*map, "fields");
  for (std::uint64_t left = fields.next().children() / 2; left > 0; --left) {
    const std::string_view name = fields.next().bytes;
    description.key.fields.emplace_back(name, fields.next().bytes);
  }
  if (MsgpackReader seal = description_entry(*map, "seal"); seal.next().children() == 3) {
    description.seal = {seal.next().number, seal.next().number, seal.next().number};
  }
  if (MsgpackReader claim = description_entry(*map, "claim"); claim.next().children() == 2) {
    description.claim = {std::string(claim.next().bytes), std::string(claim.next().bytes)};
  }
  return description;
}

}  // namespace gcsink
