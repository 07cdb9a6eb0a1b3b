#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <span>
#include <stdexcept>

#include "core/text.h"
#include "support/gcs/control_api.h"
#include "support/gcs/fake_gcs.h"

namespace gcsink::test {
namespace {

constexpr std::string_view usage =
    R"(Usage: fake-gcs [--bucket NAME]... [--port N] [--down] [--certificate PEM --key PEM]

Stands in for Cloud Storage on 127.0.0.1 until SIGTERM or SIGINT. It prints two lines: its URL,
and a control URL that answers even while the service is down.

)";

FakeGcsOptions parse_arguments(std::span<char*> arguments) {
  FakeGcsOptions options;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string name = arguments[at];
    const auto value = [&] {
      if (++at == arguments.size()) throw std::invalid_argument(name + " needs a value");
      return std::string(arguments[at]);
    };
    if (name == "--bucket") {
      options.buckets.push_back(value());
    } else if (name == "--port") {
      const auto port = to_number<std::uint16_t>(value());
      if (!port) throw std::invalid_argument("--port needs a number up to 65535");
      options.port = *port;
    } else if (name == "--down") {
      options.down = true;
    } else if (name == "--certificate") {
      options.certificate_file = value();
    } else if (name == "--key") {
      options.private_key_file = value();
    } else {
      throw std::invalid_argument("unknown option " + name + "; try --help");
    }
  }
  return options;
}

void serve_until_signalled(const FakeGcsOptions& options) {
  sigset_t endings{};
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  const FakeGcs gcs(options);
  fmt::print("{}\n{}\n", gcs.url(), gcs.control_url());
  std::fflush(stdout);
  int received = 0;
  sigwait(&endings, &received);
}

}  // namespace
}  // namespace gcsink::test

int main(int count, char** words) try {
  using namespace gcsink::test;
  const auto arguments = std::span(words, count).subspan(1);
  if (!arguments.empty() && std::string_view(arguments[0]) == "--help") {
    fmt::print("{}{}", usage, control_api_help);
  } else {
    serve_until_signalled(parse_arguments(arguments));
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "fake-gcs: {}\n", error.what());
  return 1;
}
