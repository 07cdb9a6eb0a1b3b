#include "input/source_options.h"

#include <algorithm>
#include <array>

#include "core/host.h"
#include "core/msgpack.h"
#include "input/sources.h"
#include "input/tls_context.h"

namespace gcsink {
namespace {

using config::OptionTable;
using config::Section;
using Protocol = SourceOptions::Protocol;

constexpr std::string_view use_the_gem = "use Fluentd with the gem fluent-plugin-gcsink for it";

config::Type<std::string> filled_text() {
  config::Type<std::string> type = config::text();
  type.parse = [](std::string_view text) -> Result<std::string> {
    if (text.empty()) return fail(ErrorKind::invalid, "expected some text");
    return std::string(text);
  };
  return type;
}

OptionTable limits_table(InputLimits& limits) {
  OptionTable table;
  table.add("decompression_size_limit", limits.decompression_size_limit, config::size(),
            "The most that one compressed message or body may expand to.");
  table.add("json_size_limit", limits.json_size_limit, config::size(),
            "The largest JSON text: a message, a body, or a line of NDJSON.");
  table.add("tag_size_limit", limits.tag_size_limit, config::size(), "The longest tag.");
  table.add("nesting_limit", limits.nesting_limit, config::integer(8, deepest_nesting),
            "How deep a record may nest.");
  table.add("connection_limit", limits.connection_limit, config::integer(1),
            "Open connections. Further senders wait in the kernel's queue.");
  table.add("receive_memory_limit", limits.receive_memory_limit, config::size(),
            "Memory for what has been received and is not yet buffered. All sources share the "
            "largest of their values. One message at a time may go beyond it.");
  return table;
}

OptionTable port_table(SourceOptions& options, std::uint16_t usual_port) {
  options.port = usual_port;
  OptionTable table;
  table.add("port", options.port, config::integer(0, 65535),
            "The port to listen on; 0 takes a free one.");
  table.add("bind", options.bind, filled_text(), "The address to listen on; `::` includes IPv4.");
  return table;
}

void add_tag_prefix_option(OptionTable& table, SourceOptions& options) {
  table.add("add_tag_prefix", options.add_tag_prefix, filled_text(),
            "Goes before every tag, with a dot.");
}

void add_message_options(OptionTable& table, SourceOptions& options) {
  table.add("tag", options.forward.tag, filled_text(), "Replaces the senders' tags.");
  add_tag_prefix_option(table, options);
  table.add("chunk_size_limit", options.forward.chunk_size_limit, config::size(),
            "The largest message. A larger one costs its sender the connection.");
  table.add("chunk_size_warn_limit", options.forward.chunk_size_warn_limit, config::size(),
            "A larger message is stored, with a warning.");
  table.accept({"backlog", "blocking_timeout", "skip_invalid_event"});
}

OptionTable forward_table(SourceOptions& options) {
  OptionTable table = port_table(options, 24224);
  add_message_options(table, options);
  table.add("source_address_key", options.forward.source_address_key, filled_text(),
            "Adds the sender's IP address to every record, under this key.");
  table.add("deny_keepalive", options.forward.deny_keepalive, config::flag(),
            "Closes each connection after its first message.");
  table.accept({"linger_timeout", "resolve_hostname", "send_keepalive_packet"});
  return table;
}

OptionTable unix_table(SourceOptions& options) {
  OptionTable table;
  table.add("path", options.path, filled_text(), "The socket to create.");
  add_message_options(table, options);
  return table;
}

OptionTable http_table(SourceOptions& options) {
  HttpOptions& http = options.http;
  OptionTable table = port_table(options, 9880);
  add_tag_prefix_option(table, options);
  table.add("body_size_limit", http.body_size_limit, config::size(), "The largest body, as sent.");
  table.add("keepalive_timeout", http.keepalive_timeout, config::duration(),
            "How long a connection may wait for its next request.");
  table.add("add_http_headers", http.add_http_headers, config::flag(),
            "Adds the headers to every record, as `HTTP_NAME`.");
  table.add("add_query_params", http.add_query_params, config::flag(),
            "Adds the query's parameters to every record, as `QUERY_NAME`.");
  table.add("add_remote_addr", http.add_remote_addr, config::flag(),
            "Adds `REMOTE_ADDR`: the first of `X-Forwarded-For`, or else the sender's address.");
  table.add("use_204_response", http.use_204_response, config::flag(), "Answers 204, not 200.");
  table.accept({"backlog", "blocking_timeout", "dump_error_log", "respond_with_empty_img"});
  return table;
}

OptionTable parse_table(HttpOptions& options) {
  OptionTable table;
  table.add("time_key", options.time_key, config::text(),
            "The field that holds the event's time, in Unix seconds.");
  table.add("keep_time_key", options.keep_time_key, config::flag(),
            "Leaves that field in the record.");
  table.accept({"json_parser", "stream_buffer_size"});
  return table;
}

OptionTable prometheus_table(SourceOptions& options) {
  OptionTable table = port_table(options, 24231);
  table.add("metrics_path", options.prometheus.metrics_path, filled_text(),
            "Where the metrics are.");
  table.add("aggregated_metrics_path", options.prometheus.aggregated_metrics_path, filled_text(),
            "A second path for the same metrics.");
  table.accept({"content_encoding"});
  return table;
}

OptionTable monitor_table(SourceOptions& /*options*/) {
  OptionTable table;
  table.accept({"interval", "gauge_all"});
  return table;
}

using Names = std::initializer_list<std::string_view>;

// Options and sections that would change the data, or who may send it.
Result<void> refuse_unimplemented(const Section& section, Names options, Names sections = {}) {
  for (const config::Setting& setting : section.settings) {
    if (!setting.value || !std::ranges::contains(options, setting.name)) continue;
    return config::refuse(setting.location, "{} is not implemented; {}", setting.name, use_the_gem);
  }
  for (const Section& child : section.sections) {
    if (!std::ranges::contains(sections, child.name)) continue;
    return config::refuse(child.location, "<{}> is not implemented for this source", child.name);
  }
  return {};
}

Result<void> read_port(const Section& source, SourceOptions& options) {
  const auto address = Address::resolve(options.bind, options.port);
  if (!address)
    return config::refuse(source.location_of("bind"), "bind: {}", address.error().message);
  options.address = *address;
  if (const Section* transport = TRY(source.child("transport"))) {
    options.tls = TRY(TlsContext::read(*transport));
  }
  return {};
}

Result<void> read_forward(const Section& source, SourceOptions& options) {
  TRY(refuse_unimplemented(source, {"source_hostname_key"}));
  TRY(limits_table(options.limits).read(source));
  if (const Section* security = TRY(source.child("security"))) {
    options.forward.security = TRY(read_security(*security));
  }
  return read_port(source, options);
}

Result<void> read_unix(const Section& source, SourceOptions& options) {
  TRY(refuse_unimplemented(source, {}, {"security", "transport"}));
  TRY(limits_table(options.limits).read(source));
  const auto address = Address::of_path(options.path);
  if (!address)
    return config::refuse(source.location_of("path"), "path: {}", address.error().message);
  options.address = *address;
  return {};
}

Result<void> read_http(const Section& source, SourceOptions& options) {
  TRY(refuse_unimplemented(source, {"cors_allow_origins"}, {"security"}));
  TRY(limits_table(options.limits).read(source));
  // Fluentd 0.12 had the parser's options in the source itself, and called its type `format`.
  const Section* nested = TRY(source.child("parse"));
  const Section& parse = nested != nullptr ? *nested : source;
  const std::string parser =
      (nested != nullptr ? nested->type() : source.value("format")).value_or("default");
  options.http.body_is_json = parser == "json";
  if (parser != "json" && parser != "default" && parser != "in_http") {
    return config::refuse(parse.location_of(nested != nullptr ? "@type" : "format"),
                          "the parser {:.64} is not implemented; {}", parser, use_the_gem);
  }
  TRY(refuse_unimplemented(parse, {"time_format", "time_format_fallbacks", "time_type", "types",
                                   "null_value_pattern", "null_empty_string"}));
  TRY(parse_table(options.http).read(parse));
  return read_port(source, options);
}

Result<void> read_prometheus(const Section& source, SourceOptions& options) {
  TRY(refuse_unimplemented(source, {}, {"security", "ssl"}));
  return read_port(source, options);
}

Result<std::string> expand_label(const config::Setting& label) {
  std::string value = label.value.value_or("");
  for (const auto& [name, text] :
       {std::pair<std::string_view, std::string>{"${hostname}", host_name()},
        {"${worker_id}", "0"}}) {
    for (std::size_t at = 0; (at = value.find(name, at)) != std::string::npos; at += text.size()) {
      value.replace(at, name.size(), text);
    }
  }
  const auto is_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  constexpr std::array<std::string_view, 3> taken{"plugin_id", "type", "le"};
  if (!std::ranges::all_of(label.name, is_word) || label.name.find_first_of("0123456789") == 0 ||
      label.name.starts_with("__") || std::ranges::contains(taken, label.name)) {
    return config::refuse(label.location, "Prometheus cannot take {:.64} as another label's name",
                          label.name);
  }
  return value;
}

Result<void> read_monitor(const Section& source, SourceOptions& options) {
  const Section* labels = TRY(source.child("labels"));
  if (labels == nullptr) return {};
  labels->ignore_content();
  for (const config::Setting& label : labels->settings) {
    options.prometheus.labels[label.name] = TRY(expand_label(label));
  }
  return {};
}

struct SourceType {
  std::string_view name;
  Protocol protocol;
  OptionTable (*table_of)(SourceOptions&);
  Result<void> (*read_rest)(const Section&, SourceOptions&);
  std::string_view introduction;
};

constexpr std::array<SourceType, 6> source_types{{
    {"forward", Protocol::forward, forward_table, read_forward,
     "Fluentd's Forward protocol over TCP, with heartbeats on the same UDP port."},
    {"unix", Protocol::forward, unix_table, read_unix, "The Forward protocol on a Unix socket."},
    {"http", Protocol::http, http_table, read_http,
     "Records in the body of a POST, whose path is the tag."},
    {"prometheus", Protocol::prometheus, prometheus_table, read_prometheus,
     "Serves the metrics, `/healthz` and `/readyz`."},
    {"prometheus_monitor", Protocol::none, monitor_table, read_monitor,
     "Its `<labels>` go on every series, with `${hostname}` and `${worker_id}` expanded."},
    {"prometheus_output_monitor", Protocol::none, monitor_table, read_monitor,
     "The same as `prometheus_monitor`."},
}};

}  // namespace

Result<SourcePlan> read_source(const Section& source) {
  const std::optional<std::string> name = source.type();
  if (!name) return config::refuse(source.location, "<source> needs the option @type");
  const auto* type = std::ranges::find(source_types, *name, &SourceType::name);
  if (type == source_types.end()) {
    return config::refuse(source.location_of("@type"), "the source {:.64} is not implemented; {}",
                          *name, use_the_gem);
  }
  auto options = std::make_shared<SourceOptions>();
  options->protocol = type->protocol;
  OptionTable table = type->table_of(*options);
  table.accept({"@log_level", "log_level"});
  TRY(table.read(source));
  TRY(type->read_rest(source, *options));
  return SourcePlan{.type = *name,
                    .id = source.value("@id").value_or(""),
                    .label = source.value("@label").value_or(""),
                    .fingerprint = source.fingerprint(),
                    .location = source.location,
                    .options = std::move(options)};
}

std::vector<config::ManualEntry> describe_sources() {
  std::vector<config::ManualEntry> entries;
  entries.reserve(source_types.size());
  for (const SourceType& type : source_types) {
    entries.push_back(config::describe(fmt::format("`<source>` with `@type {}`", type.name),
                                       std::string(type.introduction), type.table_of));
  }
  entries.push_back(
      config::describe("Input limits", "In a `forward`, `unix` or `http` source.", limits_table));
  entries.push_back(config::describe(
      "`<parse>`",
      "In an HTTP source. With `@type json`, every body is JSON, whatever its content type.",
      parse_table));
  entries.push_back(describe_transport());
  for (config::ManualEntry& entry : describe_security()) entries.push_back(std::move(entry));
  return entries;
}

}  // namespace gcsink
