#include "bridge/request.h"

#include "core/msgpack.h"

namespace gcsink::bridge {
namespace {

// A value in a request. What is missing, or of another type than expected, reads as absent.
class Value {
 public:
  explicit Value(std::string_view bytes) : bytes_(bytes), head_(MsgpackReader(bytes).peek()) {}

  Value operator[](std::string_view key) const {
    return Value(head_.type == Token::Type::map ? find_in_map(bytes_, key).value_or("") : "");
  }

  [[nodiscard]] std::optional<std::string> text() const {
    return head_.is_text() ? std::optional(std::string(head_.bytes)) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::int64_t> integer() const {
    return head_.is_integer() ? std::optional(head_.integer()) : std::nullopt;
  }
  [[nodiscard]] bool is_true() const {
    return head_.type == Token::Type::boolean && head_.number != 0;
  }

  // An array's elements, or a map's keys and values in turn.
  [[nodiscard]] std::vector<Value> children() const {
    MsgpackReader reader(bytes_);
    std::vector<Value> all;
    for (auto left = reader.next().children(); left > 0; --left) all.emplace_back(reader.value());
    return all;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::string>> text_pairs() const {
    const std::vector<Value> all = children();
    std::vector<std::pair<std::string, std::string>> pairs;
    for (std::size_t at = 0; at + 1 < all.size(); at += 2) {
      pairs.emplace_back(all[at].text().value_or(""), all[at + 1].text().value_or(""));
    }
    return pairs;
  }

 private:
  std::string_view bytes_;
  Token head_;
};

config::Section parse_section(const Value& value, const config::Location& location) {
  config::Section section;
  section.name = value["name"].text().value_or("");
  section.location = location;
  for (auto& [name, text] : value["settings"].text_pairs()) {
    section.set({std::move(name), std::move(text), location});
  }
  for (const Value& child : value["sections"].children()) {
    section.sections.push_back(parse_section(child, location));
  }
  return section;
}

Result<Configuration> parse_configuration(const Value& request) {
  // Fluentd keeps no line numbers, so the place is the section's heading.
  const config::Location location{request["place"].text().value_or("")};
  const Value sent = request["keys"];
  ChunkKeys keys{.timekey = sent["timekey"].integer(), .tag = sent["tag"].is_true()};
  if (const std::optional<std::string> name = sent["zone"].text()) {
    const Result<TimeZone> zone = TimeZone::parse(*name);
    if (!zone) return config::refuse(location, "timekey_zone: {}", zone.error().message);
    keys.zone = *zone;
  }
  for (const Value& field : sent["fields"].children()) {
    keys.fields.push_back(field.text().value_or(""));
  }
  return Configuration{parse_section(request["match"], location), std::move(keys)};
}

Result<WriteRequest> parse_write(const Value& request) {
  const std::optional<ChunkId> id = request["id"].text().and_then(ChunkId::from_hex);
  if (!id) return fail(ErrorKind::invalid, "the buffer gave a chunk whose id is not 16 bytes long");
  const std::int64_t text_bytes = request["bytes"].integer().value_or(-1);
  if (text_bytes < 0) return fail(ErrorKind::invalid, "the buffer gave a chunk of unknown size");
  ChunkKey key{request["slice"].integer(), request["tag"].text(), request["fields"].text_pairs()};
  return WriteRequest{
      {*id, std::move(key)}, static_cast<std::uint64_t>(text_bytes), request["file"].is_true()};
}

}  // namespace

Result<Request> parse_request(std::string_view message) {
  if (message.empty()) return fail(ErrorKind::invalid, "the engine could not read the request");
  const Value request(message);
  if (const auto version = request["protocol"].integer(); version != protocol_version) {
    return fail(ErrorKind::invalid,
                "the gem speaks protocol {} and its engine protocol {}; reinstall the gem",
                version.value_or(0), protocol_version);
  }
  const std::string action = request["action"].text().value_or("");
  if (action == "check") return CheckRequest{TRY(parse_configuration(request))};
  if (action == "open") return OpenRequest{TRY(parse_configuration(request))};
  if (action == "prepare") return PrepareRequest{};
  if (action == "write") return parse_write(request);
  return fail(ErrorKind::invalid, "the engine has no action '{}'", action);
}

}  // namespace gcsink::bridge
