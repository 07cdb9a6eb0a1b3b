#include "bench/requests.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gcsink::bench {
namespace {

// Low numbers are more common, as some visitors and pages are.
std::size_t skewed(std::size_t count, std::mt19937_64& random) {
  return random() % (random() % count + 1);
}

std::string_view pick(const auto& choices, std::mt19937_64& random) {
  return choices[skewed(choices.size(), random)];
}

}  // namespace

Request invent_request(std::size_t number, std::mt19937_64& random) {
  static constexpr std::array methods{"GET", "GET", "GET", "POST", "PUT"};
  static constexpr std::array codes{"200", "200", "200", "304", "201", "404", "302", "500"};
  static constexpr std::array pages{"api/items", "api/carts",  "api/orders", "static/js",
                                    "images",    "api/prices", "account",    "search"};
  static constexpr std::array agents{
      "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
      "Chrome/126.0.0.0 Safari/537.36",
      "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like "
      "Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
      "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/125.0.0.0 "
      "Mobile Safari/537.36",
      "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
      "okhttp/4.12.0",
      "curl/8.5.0"};
  const std::size_t visitor = skewed(2000, random);
  return {.remote = fmt::format("10.{}.{}.{}", visitor % 13, visitor * 7 % 251, visitor * 3 % 241),
          .method = pick(methods, random),
          .path = fmt::format("/{}/{}?seq={}", pick(pages, random), skewed(50'000, random), number),
          .code = std::string(pick(codes, random)),
          .size = std::to_string(skewed(40'000, random)),
          .referer =
              random() % 3 == 0 ? "-" : fmt::format("https://shop.example/{}", pick(pages, random)),
          .agent = agents[visitor % agents.size()]};
}

std::string access_line(const Request& request, std::size_t second) {
  return fmt::format(
      R"({} - - [01/Jan/2024:{:02}:{:02}:{:02} +0000] "{} {} HTTP/1.1" {} {} "{}" "{}")",
      request.remote, second / 3600 % 24, second / 60 % 60, second % 60, request.method,
      request.path, request.code, request.size, request.referer, request.agent);
}

}  // namespace gcsink::bench
