#include "format/inject.h"

#include <algorithm>

#include "core/host.h"
#include "core/msgpack.h"
#include "core/units.h"
#include "format/time_text.h"
#include "observe/log.h"

namespace gcsink {
namespace {

enum class InjectedTime { real, seconds, milliseconds, microseconds, nanoseconds, string };

struct InjectOptions {
  std::optional<std::string> hostname_key;
  std::optional<std::string> hostname;
  std::optional<std::string> worker_id_key;
  std::optional<std::string> tag_key;
  std::optional<std::string> time_key;
  InjectedTime time_type = InjectedTime::real;
  TimeOptions time;
};

config::OptionTable inject_table(InjectOptions& options) {
  using enum InjectedTime;
  config::OptionTable table;
  table.add("hostname_key", options.hostname_key, config::text(), "The field for the host name.");
  table.add("hostname", options.hostname, config::text(), "Its value.")
      .by_default("this host's name");
  table.add("worker_id_key", options.worker_id_key, config::text(),
            "The field for the worker's number, which is always 0.");
  table.add("tag_key", options.tag_key, config::text(), "The field for the tag.");
  table.add("time_key", options.time_key, config::text(), "The field for the event's time.");
  table.add("time_type", options.time_type,
            config::choice<InjectedTime>({{"float", real},
                                          {"unixtime", seconds},
                                          {"unixtime_millis", milliseconds},
                                          {"unixtime_micros", microseconds},
                                          {"unixtime_nanos", nanoseconds},
                                          {"string", string}}),
            "How the time is written. `float` is seconds, to the microsecond.");
  options.time.declare(table);
  return table;
}

// Nanoseconds outgrow MessagePack's integers in the year 2554, and are a float from then on.
void write_ticks(const EventTime& time, std::int64_t per_second, MsgpackWriter writer) {
  const __int128 ticks = static_cast<__int128>(time.seconds) * per_second +
                         time.nanoseconds / (1'000'000'000 / per_second);
  if (ticks < INT64_MIN || ticks > UINT64_MAX) return writer.real(static_cast<double>(ticks));
  if (ticks < 0) return writer.integer(static_cast<std::int64_t>(ticks));
  writer.positive(static_cast<std::uint64_t>(ticks));
}

// Steps over a value, and returns its first token.
[[gnu::always_inline]] inline Token take_whole(MsgpackReader& reader) {
  const Token head = reader.next();
  for (std::uint64_t left = head.children(); left > 0; --left) left += reader.next().children();
  return head;
}

class Injector final : public Formatter {
 public:
  Injector(const InjectOptions& options, std::unique_ptr<Formatter> formatter)
      : formatter_(std::move(formatter)), time_type_(options.time_type), time_(options.time) {
    // Ruby gets the machine's name as bytes, which shows in the msgpack format.
    if (options.hostname) MsgpackWriter(packed_hostname_).string(*options.hostname);
    if (!options.hostname) MsgpackWriter(packed_hostname_).binary(host_name());
    add_field(options.hostname_key, Source::hostname);
    add_field(options.worker_id_key, Source::worker_id);
    add_field(options.tag_key, Source::tag);
    add_field(options.time_key, Source::time);
  }

  // A field that the record has already keeps its place and loses its value.
  void format(std::string_view tag, const Event& event, Bytes& out) override {
    for (Field& field : fields_) field.replaced = false;
    MsgpackReader reader(event.record);
    std::uint64_t pairs = reader.next().number;
    record_.clear_and_trim(mib);
    record_.append(std::string_view("\xDF\0\0\0\0", 5));  // A map, whose size is filled in last.
    const char* uncopied = reader.rest().data();
    for (std::uint64_t i = 0; i < pairs; ++i) {
      const Token key = take_whole(reader);
      const char* value = reader.rest().data();
      take_whole(reader);
      const auto field = std::ranges::find(fields_, key.bytes, &Field::key);
      if (field == fields_.end() || !key.is_text()) continue;
      record_.append({uncopied, value});
      uncopied = reader.rest().data();
      write_value(field->source, tag, event.time);
      field->replaced = true;
    }
    record_.append({uncopied, reader.rest().data()});
    for (const Field& field : fields_) {
      if (field.replaced) continue;
      MsgpackWriter(record_).string(field.key);
      write_value(field.source, tag, event.time);
      ++pairs;
    }
    for (int i = 4; i > 0; --i, pairs >>= 8) record_.data()[i] = static_cast<char>(pairs);
    formatter_->format(tag, {event.time, record_.view()}, out);
  }

 private:
  enum class Source { hostname, worker_id, tag, time };
  struct Field {
    std::string key;
    Source source;
    bool replaced = false;
  };

  void add_field(const std::optional<std::string>& key, Source source) {
    if (!key) return;
    const auto same = std::ranges::find(fields_, *key, &Field::key);
    if (same == fields_.end()) return fields_.push_back({*key, source});
    same->source = source;
  }

  void write_value(Source source, std::string_view tag, const EventTime& time) {
    MsgpackWriter writer(record_);
    if (source == Source::worker_id) return writer.positive(0);
    if (source == Source::time) return write_time(time, writer);
    if (source == Source::tag) return writer.string(tag);
    writer.raw(packed_hostname_.view());
  }

  void write_time(const EventTime& time, MsgpackWriter writer) {
    switch (time_type_) {
      case InjectedTime::real: {
        const std::int64_t microseconds = time.seconds * 1'000'000 + time.nanoseconds / 1000;
        return writer.real(static_cast<double>(microseconds) / 1e6);
      }
      case InjectedTime::seconds:
        return writer.integer(time.seconds);
      case InjectedTime::milliseconds:
        return write_ticks(time, 1000, writer);
      case InjectedTime::microseconds:
        return write_ticks(time, 1'000'000, writer);
      case InjectedTime::nanoseconds:
        return write_ticks(time, 1'000'000'000, writer);
      case InjectedTime::string:
        time_text_.clear();
        time_.append(time, time_text_);
        return writer.string(time_text_.view());
    }
  }

  std::unique_ptr<Formatter> formatter_;
  std::vector<Field> fields_;
  Bytes packed_hostname_;
  InjectedTime time_type_;
  TimeText time_;
  Bytes time_text_;
  Bytes record_;
};

}  // namespace

Result<std::unique_ptr<Formatter>> with_injection(const config::Section& inject,
                                                  std::unique_ptr<Formatter> formatter) {
  InjectOptions options;
  TRY(inject_table(options).read(inject));
  if (options.time.format && !(options.time_key && options.time_type == InjectedTime::string)) {
    log::warn("{}: time_format has no effect without time_key and time_type string",
              inject.location_of("time_format"));
  }
  if (!options.hostname_key && !options.worker_id_key && !options.tag_key && !options.time_key) {
    return formatter;
  }
  return std::make_unique<Injector>(options, std::move(formatter));
}

config::ManualEntry describe_injection() {
  return config::describe("`<inject>`",
                          "Adds fields to each record before it is formatted, replacing any of "
                          "the same name. Chunk keys do not see them.",
                          inject_table);
}

}  // namespace gcsink
