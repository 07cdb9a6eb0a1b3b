// What a trial runs, and how each program is configured to do the same job.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gcsink::bench {

enum class Shipper { daemon, reference, gem, fluent_bit };

// The last two are followed with `tail`, in the trial's folder `in`.
enum class Input { forward, container_logs, access_log };

// Options are lines of a configuration in Fluentd's syntax. Fluent Bit has none of them.
struct Setup {
  Shipper shipper = Shipper::daemon;
  std::string output_options;
  std::string buffer_options;
  std::string path = "logs/${tag}/";
  std::string format = "<format>\n@type json\n</format>";
  Input input = Input::forward;
};

struct TrialPlace {
  std::string folder;
  std::string bucket;
  std::uint16_t forward_port = 0;  // Every shipper listens, which shows that it has started.
  std::string http_host;           // Where Fluent Bit posts, as "127.0.0.1:PORT".
};

// Writes the configuration into the folder, and returns the path of its main file.
std::string write_configuration(const Setup& setup, const TrialPlace& place);

// It is followed by "-c" and that path.
std::vector<std::string> shipper_command(Shipper shipper);

}  // namespace gcsink::bench
