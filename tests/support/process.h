#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "support/scratch.h"

namespace gcsink::test {

// Polls until `condition` holds, and says whether it did in time.
bool eventually(const std::function<bool()>& condition, Duration timeout = 60s);

struct Command {
  std::vector<std::string> words;  // The program is looked for on PATH.
  std::string directory;           // Empty for ours.
  // Added to our own, from which everything about Google Cloud has been taken.
  std::map<std::string, std::string> environment;
  std::string input;
};

// A running program, with its output kept in files. It is killed when this object ends.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  void signal(int number) const;
  // The exit status, or 128 plus the signal that ended it. Nothing if the time is up first.
  std::optional<int> wait(Duration timeout = 60s);
  // SIGTERM, then wait().
  std::optional<int> stop(Duration timeout = 60s);

  // So far.
  [[nodiscard]] std::string output() const { return files_.read("output"); }
  [[nodiscard]] std::string log() const { return files_.read("log"); }
  // Waits for `text` to be on standard error `times` times, or for the program to end.
  bool await_log(std::string_view text, int times = 1);

  [[nodiscard]] std::uint64_t peak_memory() const;
  // Sets a soft limit, such as RLIMIT_FSIZE.
  void limit(int resource, std::uint64_t value) const;

 private:
  TemporaryFolder files_;
  pid_t id_;
  std::optional<int> status_;
};

}  // namespace gcsink::test
