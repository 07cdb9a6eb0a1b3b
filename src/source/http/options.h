#pragma once

#include "net/http_connection.h"
#include "parse/parser.h"
#include "parse/time_reader.h"
#include "source/common_options.h"
#include "time/zone.h"

namespace gcsink {

struct HttpOptions {
  ListenOptions listen;
  HttpServerOptions server;
  InputLimits limits;
  std::optional<std::string> add_tag_prefix;
  bool add_http_headers = false;
  bool add_query_params = false;
  bool add_remote_addr = false;
  bool use_204_response = false;
  bool body_is_json = false;  // Whatever its content type, by <parse>.
  std::string time_key = "time";
  bool keep_time_key = false;
  std::optional<TimeZone> timezone;
  std::optional<TimeReader> time_reader;  // For `time_key`, if <parse> says how it is written.
  std::optional<ParserPlan> parser;       // If set, it alone reads every body.
};

}  // namespace gcsink
