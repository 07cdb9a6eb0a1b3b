#include "app/blueprint.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "app/state_folder.h"
#include "config/parser.h"

namespace gcsink {
namespace {

using config::refuse;
using config::Section;

constexpr auto use_the_gem = "use the gem fluent-plugin-gcsink inside Fluentd";

// The daemon turns neither its own log nor errors into events, so nothing ever reaches these.
bool is_unreachable(const Section& section) {
  return section.name == "label" &&
         (section.argument == "@FLUENT_LOG" || section.argument == "@ERROR");
}

class BlueprintReader {
 public:
  BlueprintReader(const CommonArguments& arguments, SourceUse source_use, SystemOptions system)
      : source_use_(source_use), state_folders_(system.root_dir, arguments.local_folder) {
    blueprint_.system = std::move(system);
  }

  Result<Blueprint> read(Section& root) {
    TRY(read_directives(root, ""));
    for (const SourcePlan& source : blueprint_.sources) {
      if (!blueprint_.labels.contains(source.label)) return no_label(source.location, source.label);
    }
    for (const auto& entry : blueprint_.labels) TRY(check_label(entry.first));
    return std::move(blueprint_);
  }

 private:
  Result<void> read_directives(Section& parent, const std::string& label) {
    blueprint_.labels[label];
    for (const auto* name : {"match", "source", "label", "worker"})
      std::ignore = parent.children(name);
    for (Section& section : parent.sections) {
      if (section.name == "filter") {
        return refuse(section.location, "the daemon has no filters; for <filter>, {}", use_the_gem);
      }
      if (section.name == "match") {
        TRY(read_match(section, label));
      } else if (section.name == "source" || section.name == "label" || section.name == "worker") {
        if (!label.empty())
          return refuse(section.location, "a <label> cannot hold a <{}>", section.name);
        TRY(read_top_level(section));
      }
    }
    return {};
  }

  Result<void> read_top_level(Section& section) {
    if (section.name == "worker") return read_directives(section, "");
    if (is_unreachable(section) || (section.name == "source" && source_use_ == SourceUse::skip)) {
      section.ignore_content();
    } else if (section.name == "source") {
      blueprint_.sources.push_back(TRY(read_source(section)));
    } else if (section.argument == "@ROOT" || blueprint_.labels.contains(section.argument)) {
      return refuse(section.location, "a <label> needs a name of its own, such as @ARCHIVE");
    } else {
      return read_directives(section, section.argument);
    }
    return {};
  }

  Result<void> read_match(Section& match, const std::string& label) {
    auto pattern = TagPattern::parse(match.argument);
    if (!pattern) return refuse(match.location, "{}", pattern.error().message);
    Target target = TRY(read_target(match, label + " " + match.argument, false));
    blueprint_.labels[label].push_back({std::move(*pattern), std::move(target)});
    return {};
  }

  Result<Target> read_target(Section& section, const std::string& route, bool is_optional) {
    for (const auto* name : {"@id", "@log_level", "log_level", "@label", "slow_flush_log_threshold",
                             "time_as_integer", "copy_mode", "deep_copy"}) {
      std::ignore = section.find(name);
    }
    const std::optional<std::string> type = section.type();
    if (!type) return refuse(section.location, "<{}> needs the option @type", section.name);
    if (type == "copy") return read_copy(section, route, is_optional);
    if (type != "relabel") {
      auto output = TRY(read_output(section, *type, route, is_optional));
      return Target{Target::Kind::output, section.location, std::move(output)};
    }
    const std::optional<std::string> label = section.value("@label");
    if (!label) return refuse(section.location, "@type relabel needs the option @label");
    return Target{Target::Kind::relabel, section.location_of("@label"),
                  label == "@ROOT" ? "" : *label};
  }

  Result<Target> read_copy(Section& copy, const std::string& route, bool is_optional) {
    if (copy.children("store").empty()) return refuse(copy.location, "@type copy needs a <store>");
    Target target{Target::Kind::copy, copy.location};
    for (Section& store : copy.sections) {
      if (store.name != "store") continue;
      const bool ignore_error = store.argument == "ignore_error";
      if (!ignore_error && !store.argument.empty()) {
        return refuse(store.location, "a <store> takes only ignore_error; for {}, {}",
                      store.argument, use_the_gem);
      }
      target.stores.push_back(TRY(read_target(store, route, is_optional || ignore_error)));
      target.stores.back().ignore_error = ignore_error;
    }
    return target;
  }

  // Returns its id.
  Result<std::string> read_output(Section& section, const std::string& type,
                                  const std::string& route, bool is_optional) {
    const SystemOptions& system = blueprint_.system;
    OutputPlan plan{
        section.value("@id").value_or(fmt::format("{}-{}", type, blueprint_.outputs.size())), type,
        section.location, section.fingerprint(), is_optional};
    if (std::ranges::contains(blueprint_.outputs, plan.id, &OutputPlan::id)) {
      return refuse(section.location_of("@id"), "@id: another output is called {}", plan.id);
    }
    if (type == "gcs" || type == "gcsink") {
      const BufferContext context{system.root_dir, section.value("@id"),
                                  state_folders_.next(section, route), system.file_permission,
                                  system.dir_permission};
      plan.gcs = TRY(read_gcs_options(section, context));
      if (!context.state_folder.empty()) plan.ship_folder = context.state_folder + ".ship";
      plan.fingerprint += plan.gcs->buffer.folder;
      const std::string folder =
          std::filesystem::absolute(plan.gcs->buffer.folder + "/").lexically_normal();
      if (!plan.gcs->buffer.folder.empty() && !buffer_folders_.insert(folder).second) {
        return refuse(section.location, "another output has the buffer path {}", folder);
      }
    } else if (type == "stdout") {
      plan.stdout_formatter = TRY(read_formatter(section, "stdout"));
    } else if (type != "null") {
      return refuse(
          section.location_of("@type"),
          "@type: the daemon has the outputs gcs, copy, relabel, stdout and null; for {}, {}", type,
          use_the_gem);
    }
    return blueprint_.outputs.emplace_back(std::move(plan)).id;
  }

  Result<void> check_label(const std::string& label) {
    if (checked_labels_.contains(label)) return {};
    labels_on_the_way_.insert(label);
    for (const Rule& rule : blueprint_.labels.at(label)) TRY(check_target(rule.target));
    labels_on_the_way_.erase(label);
    checked_labels_.insert(label);
    return {};
  }

  Result<void> check_target(const Target& target) {
    for (const Target& store : target.stores) TRY(check_target(store));
    if (target.kind != Target::Kind::relabel) return {};
    if (!blueprint_.labels.contains(target.name)) return no_label(target.location, target.name);
    if (labels_on_the_way_.contains(target.name)) {
      return refuse(target.location, "@label: this leads events back to where they came from");
    }
    return check_label(target.name);
  }

  static std::unexpected<Error> no_label(const config::Location& location,
                                         const std::string& name) {
    return refuse(location, "@label: there is no <label {}>", name);
  }

  SourceUse source_use_;
  StateFolders state_folders_;
  Blueprint blueprint_;
  std::set<std::string> buffer_folders_;
  std::set<std::string> checked_labels_;
  std::set<std::string> labels_on_the_way_;
};

void collect_outputs(const Blueprint& blueprint, std::string_view tag, const Target& target,
                     std::vector<const OutputPlan*>& found) {
  for (const Target& store : target.stores) collect_outputs(blueprint, tag, store, found);
  if (target.kind == Target::Kind::relabel)
    found.append_range(outputs_for(blueprint, tag, target.name));
  if (target.kind == Target::Kind::output) {
    found.push_back(&*std::ranges::find(blueprint.outputs, target.name, &OutputPlan::id));
  }
}

}  // namespace

Result<Blueprint> read_blueprint(const CommonArguments& arguments, SourceUse sources) {
  Section root = TRY(config::parse_file(arguments.config_file));
  SystemOptions system = TRY(read_system_options(root));
  log::configure(system.log_level, system.log_format);
  Blueprint blueprint = TRY(BlueprintReader(arguments, sources, std::move(system)).read(root));
  root.warn_unknown();
  if (blueprint.outputs.empty()) {
    return refuse(root.location,
                  "there is no <match> with an output, so every event would be dropped");
  }
  return blueprint;
}

std::vector<const OutputPlan*> outputs_for(const Blueprint& blueprint, std::string_view tag,
                                           const std::string& label) {
  std::vector<const OutputPlan*> found;
  for (const Rule& rule : blueprint.labels.at(label)) {
    if (!rule.pattern.matches(tag)) continue;
    collect_outputs(blueprint, tag, rule.target, found);
    break;
  }
  return found;
}

}  // namespace gcsink
