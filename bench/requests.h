// Made-up requests to a web shop, the same every time, as nginx logs them.
#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <string_view>

namespace gcsink::bench {

struct Request {
  std::string remote;
  std::string_view method;
  std::string path;
  std::string code;
  std::string size;
  std::string referer;
  std::string_view agent;
};

// Its path ends in "seq=" and that number.
Request invent_request(std::size_t number, std::mt19937_64& random);

// A line in the `combined` format, `second` seconds into a day.
std::string access_line(const Request& request, std::size_t second);

}  // namespace gcsink::bench
