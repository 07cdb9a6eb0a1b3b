#include "bench/setup.h"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <utility>

namespace gcsink::bench {
namespace {

// The two intervals keep Fluentd from pausing between chunks.
constexpr std::string_view fluentd_frame = R"(
<source>
  @type forward
  bind 127.0.0.1
  port {port}
</source>
{input}
<match app.**>
  @type {type}
  bucket {bucket}
  path {path}
  {output_options}
  {format}
  <buffer tag,time>
    @type file
    path {folder}/buffer
    timekey 1d
    timekey_wait 36500d
    timekey_use_utc true
    flush_thread_interval 0.2
    flush_thread_burst_interval 0.01
    {buffer_options}
  </buffer>
</match>
)";

constexpr std::string_view fluentd_tail = R"(
<source>
  @type tail
  path {folder}/in/*.log
  pos_file {folder}/positions
  read_from_head true
  tag app.0
  <parse>
    @type {parser}
  </parse>
</source>
)";

constexpr std::string_view fluentd_filters = R"(
<filter app.**>
  @type grep
  <exclude>
    key path
    pattern /^\/healthz/
  </exclude>
</filter>
<filter app.**>
  @type record_transformer
  <record>
    node web-1
    source ${tag}
  </record>
</filter>
)";

// It keeps its defaults, and so does not sync its buffer.
constexpr std::string_view fluent_bit_frame = R"(
[SERVICE]
    flush 1
    storage.path {folder}/storage
    parsers_file {folder}/parsers.conf
[INPUT]
    name forward
    listen 127.0.0.1
    port {port}
    storage.type filesystem
{input}
[OUTPUT]
    name http
    match app.*
    host 127.0.0.1
    port {http_port}
    format json_lines
    json_date_key false
    compress gzip
)";

constexpr std::string_view fluent_bit_tail = R"(
[INPUT]
    name tail
    path {folder}/in/*.log
    db {folder}/positions
    read_from_head true
    tag app.0
    parser {parser}
    storage.type filesystem
)";

constexpr std::string_view fluent_bit_filters = R"(
[FILTER]
    name grep
    match app.*
    exclude path ^/healthz
[FILTER]
    name record_modifier
    match app.*
    record node web-1
    record source app.0
)";

constexpr std::string_view fluent_bit_parsers = R"conf(
[PARSER]
    name cri
    format regex
    regex ^(?<time>\S+) (?<stream>\S+) (?<logtag>\S+) (?<message>.*)$
    time_key time
    time_format %Y-%m-%dT%H:%M:%S.%L%z
    time_keep on
[PARSER]
    name nginx
    format regex
    regex ^(?<remote>\S+) (?<host>\S+) (?<user>\S+) \[(?<time>[^\]]+)\] "(?<method>\S+) (?<path>\S+) [^"]+" (?<code>\d+) (?<size>\d+) "(?<referer>[^"]*)" "(?<agent>[^"]*)"$
    time_key time
    time_format %d/%b/%Y:%H:%M:%S %z
)conf";

}  // namespace

std::string write_configuration(const Setup& setup, const TrialPlace& place) {
  using namespace fmt::literals;
  const bool is_fluent_bit = setup.shipper == Shipper::fluent_bit;
  std::string input;
  if (setup.input != Input::forward) {
    input = fmt::format(fmt::runtime(is_fluent_bit ? fluent_bit_tail : fluentd_tail),
                        "folder"_a = place.folder,
                        "parser"_a = setup.input == Input::access_log ? "nginx" : "cri");
  }
  if (setup.input == Input::access_log)
    input += is_fluent_bit ? fluent_bit_filters : fluentd_filters;
  if (is_fluent_bit) std::ofstream(place.folder + "/parsers.conf") << fluent_bit_parsers;

  std::string file = place.folder + "/fluent.conf";
  std::ofstream(file) << fmt::format(
      fmt::runtime(is_fluent_bit ? fluent_bit_frame : fluentd_frame), "input"_a = input,
      "port"_a = place.forward_port, "folder"_a = place.folder, "bucket"_a = place.bucket,
      "http_port"_a = place.http_host.substr(place.http_host.find(':') + 1),
      "type"_a = setup.shipper == Shipper::gem ? "gcsink" : "gcs", "path"_a = setup.path,
      "format"_a = setup.format, "output_options"_a = setup.output_options,
      "buffer_options"_a = setup.buffer_options);
  return file;
}

std::vector<std::string> shipper_command(Shipper shipper) {
  if (shipper == Shipper::daemon) return {GCSINK_PROGRAM};
  if (shipper == Shipper::fluent_bit) return {"fluent-bit"};
  std::vector<std::string> words{"bundle", "exec", "fluentd", "--no-supervisor"};
  if (shipper == Shipper::reference) {
    words.insert(words.end(),
                 {"-r", GCSINK_SOURCE_DIR "/tests/gem/support/reference_on_double.rb"});
  }
  return words;
}

}  // namespace gcsink::bench
