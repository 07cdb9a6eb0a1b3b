#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/forward_client.h"
#include "support/gcs/fake_gcs.h"
#include "support/process.h"

namespace gcsink::test {

// A gcsink that has started.
class Daemon : public Process {
 public:
  // Throws, with its log, if it ends instead.
  explicit Daemon(const Command& command);

  // Where its latest source of that type listens.
  [[nodiscard]] int port(std::string_view type = "forward") const;
  // A series of its `@type prometheus` source, summed over all labels.
  [[nodiscard]] double metric(std::string_view name) const;
};

// For tests of the real program. It runs in `folder`, with the bucket "b" in `gcs`.
class ProgramTest : public testing::Test {
 public:
  // 2035-03-04 05:06:07 UTC: no slice of it is over.
  static constexpr std::int64_t event_time = 2'056'597'567;
  static constexpr std::string_view forward_source =
      "<source>\n@type forward\nbind 127.0.0.1\nport 0\n</source>\n";
  static constexpr std::string_view metrics_source =
      "<source>\n@type prometheus\nbind 127.0.0.1\nport 0\n</source>\n";

  // The content of a <match> or <store> that writes JSON lines to the bucket "b", by the hour.
  static std::string gcs_output(std::string_view options, std::string_view buffer_options,
                                std::string_view keys = "time");
  // A Forward source, a metrics source and one such output for every tag.
  static std::string archive(std::string_view options, std::string_view buffer_options,
                             std::string_view keys = "time");

  // The records {"n":first}, {"n":first+1}..., each with `padding` bytes that compress badly.
  static std::vector<ForwardEntry> numbered(int first, int count, std::size_t padding = 0);
  static std::vector<int> numbers(int count);

  [[nodiscard]] Command gcsink(std::vector<std::string> arguments) const;
  // Writes fluent.conf and starts the daemon on it.
  std::unique_ptr<Daemon> start(std::string_view config);
  // Sends numbered events, and expects an acknowledgement.
  static void send(const Daemon& daemon, int first, int count, std::string_view tag = "app");

  // Waits until its sources have taken that many.
  static bool await_events(const Daemon& daemon, int count);

  // Decompressed, by name.
  [[nodiscard]] std::map<std::string, std::string> stored_texts(
      const std::string& bucket = "b") const;
  // The "n" of every stored line, sorted.
  [[nodiscard]] std::vector<int> stored_numbers(const std::string& bucket = "b") const;
  // Waits until there are that many.
  [[nodiscard]] std::vector<int> await_numbers(std::size_t count,
                                               const std::string& bucket = "b") const;

  TemporaryFolder folder;
  FakeGcs gcs{{.buckets = {"b"}}};
  std::map<std::string, std::string> environment{{"TZ", "UTC"}};
};

// Decompressed according to its first bytes.
std::string text_of(std::string_view object);

struct HttpReply {
  int status = 0;
  std::string body;
};

// A GET, or with a body a POST of JSON, on loopback.
HttpReply http_request(int port, std::string_view path, std::string_view json = "");

}  // namespace gcsink::test
