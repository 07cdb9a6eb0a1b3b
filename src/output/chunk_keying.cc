#include "output/chunk_keying.h"

#include <algorithm>
#include <cctype>

#include "core/ruby_value.h"
#include "upload/name_text.h"

namespace gcsink {
namespace {

// A longer value cannot be in a name anyway, so its hash does as well, in the key of every chunk.
constexpr std::size_t longest_key_value = 4 * longest_object_name;

struct SliceOptions {
  Duration timekey = 24h;
  bool use_utc = false;
  std::optional<TimeZone> zone;
};

config::OptionTable slice_table(SliceOptions& options) {
  config::OptionTable table;
  table.add("timekey", options.timekey, config::duration(), "The length of a time slice.");
  table.add("timekey_use_utc", options.use_utc, config::flag(),
            "Slices and their names are in UTC, whatever `timekey_zone` says.");
  table
      .add("timekey_zone", options.zone, config::time_zone(), "The zone of slices and their names.")
      .by_default("local time");
  return table;
}

bool is_field_key(const std::string& key) {
  if (key.starts_with("$.")) return FieldPath::parse(key).has_value();
  return !key.empty() && std::ranges::all_of(key, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("-_.@").contains(letter);
  });
}

}  // namespace

Result<ChunkKeys> read_chunk_keys(const config::Section& buffer) {
  SliceOptions options;
  TRY(slice_table(options).read(buffer));
  const auto names = config::list().parse(buffer.argument.empty() ? "time" : buffer.argument);
  if (!names) return config::refuse(buffer.location, "chunk keys: {}", names.error().message);

  ChunkKeys keys;
  keys.zone = options.use_utc ? TimeZone::fixed(0) : options.zone.value_or(TimeZone::local());
  for (const std::string& name : *names) {
    if (name == "tag") {
      keys.tag = true;
    } else if (name == "time") {
      if (options.timekey < 1s || options.timekey % 1s != 0s) {
        return config::refuse(buffer.location_of("timekey"),
                              "timekey: expected whole seconds, from 1 up");
      }
      keys.timekey = options.timekey / 1s;
    } else if (is_field_key(name)) {
      keys.fields.push_back(name);
    } else {
      return config::refuse(buffer.location,
                            "the chunk key {}: expected tag, time, a field of letters, digits "
                            "and -_.@, or a nested field such as $.a.b",
                            name);
    }
  }
  return keys;
}

config::ManualEntry describe_chunk_keys() {
  return config::describe(
      "`<buffer KEYS>`: slices",
      "Events with the same keys share a chunk, and a chunk becomes one object. `KEYS` lists any "
      "of "
      "`time`, `tag` and record fields such as `user` or `$.kubernetes.namespace`. It is `time` if "
      "it is left out, and `[]` means none.",
      slice_table);
}

std::int64_t slice_start(const ChunkKeys& keys, std::int64_t time) {
  const int offset = keys.zone.offset_at(time).seconds;
  const std::int64_t into_slice = ((time + offset) % *keys.timekey + *keys.timekey) % *keys.timekey;
  const std::int64_t start = time - into_slice;
  // The clocks may have changed since the slice began.
  const std::int64_t corrected = start + offset - keys.zone.offset_at(start).seconds;
  return corrected <= time ? corrected : start;
}

std::int64_t slice_end(const ChunkKeys& keys, std::int64_t start) {
  const std::int64_t usual = start + *keys.timekey;
  const std::int64_t next = slice_start(keys, usual);
  if (next > start) return next;
  return usual + keys.zone.offset_at(start).seconds - keys.zone.offset_at(usual).seconds;
}

KeyTracker::KeyTracker(ChunkKeys keys) : keys_(std::move(keys)) {
  for (const std::string& field : keys_.fields) {
    paths_.push_back(FieldPath::parse(field).value());
    key_.fields.emplace_back(field, "");
  }
}

void KeyTracker::start_batch(std::string_view tag) {
  if (keys_.tag) key_.tag = tag;
}

bool KeyTracker::advance(const Event& event) {
  bool changed = false;
  if (keys_.timekey && (event.time.seconds != last_second_ || !key_.slice)) {
    last_second_ = event.time.seconds;
    const std::int64_t slice = slice_start(keys_, last_second_);
    changed = std::exchange(key_.slice, slice) != slice;
  }
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    text_.clear();
    if (const auto value = paths_[i].find(event.record)) append_as_text(*value, text_);
    std::string& current = key_.fields[i].second;
    if (current == text_.view()) continue;
    current = shorten_name_value(text_.view(), longest_key_value);
    changed = true;
  }
  return changed;
}

}  // namespace gcsink
