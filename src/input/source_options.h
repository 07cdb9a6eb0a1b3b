#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/clock.h"
#include "core/units.h"
#include "input/address.h"
#include "input/security.h"

namespace gcsink {

class TlsContext;

struct InputLimits {
  std::uint64_t decompression_size_limit = 256 * mib;
  std::uint64_t json_size_limit = 32 * mib;
  std::uint64_t tag_size_limit = 64 * kib;
  std::size_t nesting_limit = 1000;
  std::size_t connection_limit = 8192;
  std::uint64_t receive_memory_limit = 64 * mib;
};

struct ForwardOptions {
  // Room for the envelope around Fluentd's largest default chunk.
  std::uint64_t chunk_size_limit = 260 * mib;
  std::optional<std::uint64_t> chunk_size_warn_limit;
  std::optional<std::string> tag;
  std::optional<std::string> source_address_key;
  bool deny_keepalive = false;
  std::optional<Security> security;
};

struct HttpOptions {
  std::uint64_t body_size_limit = 32 * mib;
  Duration keepalive_timeout = 10s;
  bool add_http_headers = false;
  bool add_query_params = false;
  bool add_remote_addr = false;
  bool use_204_response = false;
  bool body_is_json = false;  // Whatever its content type, by <parse>.
  std::string time_key = "time";
  bool keep_time_key = false;
};

struct PrometheusOptions {
  std::string metrics_path = "/metrics";
  std::string aggregated_metrics_path = "/aggregated_metrics";
  std::map<std::string, std::string> labels;
};

struct SourceOptions {
  enum class Protocol { none, forward, http, prometheus };

  Protocol protocol = Protocol::none;
  std::string bind = "0.0.0.0";
  std::uint16_t port = 0;
  std::string path = "/var/run/fluent/fluent.sock";
  Address address;  // What those three come to.
  std::shared_ptr<TlsContext> tls;
  std::optional<std::string> add_tag_prefix;
  InputLimits limits;
  ForwardOptions forward;
  HttpOptions http;
  PrometheusOptions prometheus;
};

}  // namespace gcsink
