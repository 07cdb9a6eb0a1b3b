#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/commands.h"
#include "app/system_options.h"
#include "input/sources.h"
#include "output/gcs_options.h"
#include "route/tag_pattern.h"

namespace gcsink {

struct OutputPlan {
  std::string id;  // Its @id, or else its type and a number.
  std::string type;
  config::Location location;
  std::string fingerprint;   // Equal if a reload can leave it running.
  bool is_optional = false;  // <store ignore_error>
  std::optional<GcsOptions> gcs;
  std::shared_ptr<Formatter> stdout_formatter;
  std::string ship_folder;  // Holds what `gcsink ship` saves. Empty for nowhere.
};

// Where a <match> or <store> sends events.
struct Target {
  enum class Kind { output, relabel, copy };

  Kind kind = Kind::output;
  config::Location location;
  std::string name;  // Of the output or label.
  std::vector<Target> stores;
  bool ignore_error = false;
};

struct Rule {
  TagPattern pattern;
  Target target;
};

// A whole configuration, read and found valid. Nothing has been opened.
struct Blueprint {
  SystemOptions system;
  std::vector<SourcePlan> sources;
  std::vector<OutputPlan> outputs;
  std::map<std::string, std::vector<Rule>> labels;  // The top level is "".
};

// Commands that listen to nothing need no certificate or key of a source.
enum class SourceUse { read, skip };

// Logs warnings as it goes, at the level and in the format that the file asks for.
[[nodiscard]] Result<Blueprint> read_blueprint(const CommonArguments& arguments, SourceUse sources);

// The outputs that `tag` reaches from `label`, in order.
std::vector<const OutputPlan*> outputs_for(const Blueprint& blueprint, std::string_view tag,
                                           const std::string& label = "");

}  // namespace gcsink
