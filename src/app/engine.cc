#include "app/engine.h"

#include <algorithm>

#include "core/plural.h"
#include "output/simple_outputs.h"

namespace gcsink {
namespace {

// Stands in for an output that a failed reload could not bring back, so that senders wait.
class ClosedSink final : public Sink {
 public:
  Result<void> admit(std::string_view /*tag*/) override {
    return fail(ErrorKind::full, "an output is not running; mend the configuration and reload");
  }
  Result<void> append(const Batch& batch) override { return admit(batch.tag); }
};

bool is_same_output(const OutputPlan& one, const OutputPlan& other) {
  return one.id == other.id && one.fingerprint == other.fingerprint &&
         one.is_optional == other.is_optional;
}

}  // namespace

Surroundings real_surroundings(const CommonArguments& arguments) {
  return {real_file_system(), system_clock(),
          [folder = arguments.local_folder](const StoreOptions& options) {
            return open_store(options, folder);
          }};
}

Engine::Engine(Surroundings world, Metrics& metrics)
    : world_(std::move(world)),
      metrics_(metrics),
      unmatched_(make_unmatched_output(metrics.output("unmatched", "null"))) {}

Result<void> Engine::apply(const Blueprint& blueprint) {
  Result<void> changed = change_to(blueprint);
  if (changed) {
    blueprint_ = blueprint;
  } else if (const Result<void> restored = change_to(blueprint_); !restored) {
    log::error("{}; senders wait until a reload starts that output", restored.error().message);
  }
  routers_.clear();
  for (const auto& entry : blueprint_.labels)
    routers_[entry.first] = std::make_shared<Router>(unmatched_);
  for (const auto& [label, rules] : blueprint_.labels) {
    for (const Rule& rule : rules) routers_[label]->add(rule.pattern, sink_for(rule.target));
  }
  return changed;
}

Result<void> Engine::change_to(const Blueprint& blueprint) {
  routers_.clear();
  std::vector<Running> leaving;
  for (Running& running : std::exchange(running_, {})) {
    const bool stays = std::ranges::any_of(blueprint.outputs, [&](const OutputPlan& plan) {
      return is_same_output(plan, running.plan);
    });
    (stays ? running_ : leaving).push_back(std::move(running));
  }
  if (const auto stopped = stop_outputs(leaving, Patience::for_shutdown()); !stopped) {
    log::error("{}", stopped.error().message);
  }
  leaving.clear();
  for (const OutputPlan& plan : blueprint.outputs) {
    const auto is_it = [&](const Running& running) { return running.plan.id == plan.id; };
    if (std::ranges::any_of(running_, is_it)) continue;
    auto output = start_output(plan);
    if (!output) return config::refuse(plan.location, "{}", output.error().message);
    running_.push_back({plan, std::move(*output)});
  }
  return {};
}

Result<std::shared_ptr<Output>> Engine::start_output(const OutputPlan& plan) {
  std::shared_ptr<OutputProbe> probe = metrics_.output(plan.id, plan.type);
  if (plan.stdout_formatter) return make_stdout_output(plan.stdout_formatter, std::move(probe));
  if (!plan.gcs) return make_null_output(std::move(probe));
  std::shared_ptr<GcsOutput> output =
      TRY(GcsOutput::open(plan.id, *plan.gcs, world_, std::move(probe)));
  const Result<void> started = output->start();
  if (!started) std::ignore = output->finish_stop({});
  TRY(started);
  return output;
}

std::shared_ptr<Sink> Engine::sink_for(const Target& target) {
  if (target.kind == Target::Kind::relabel) return routers_.at(target.name);
  if (target.kind == Target::Kind::copy) {
    auto copy = std::make_shared<Copy>();
    for (const Target& store : target.stores) {
      copy->add(sink_for(store), store.ignore_error, skip_counter(store));
    }
    return copy;
  }
  for (const auto& [plan, output] : running_) {
    if (plan.id == target.name) return output;
  }
  return std::make_shared<ClosedSink>();
}

Copy::OnSkipped Engine::skip_counter(const Target& store) {
  const auto output = std::dynamic_pointer_cast<Output>(sink_for(store));
  return [this, counted = output ? output : unmatched_](std::size_t events, const Error& error) {
    counted->count_dropped(events);
    skips_.warn("{}; ignore_error drops {} there", error.message, plural(events, "event"));
  };
}

void Engine::flush() {
  for (const Running& running : running_) running.output->flush();
}

Result<std::size_t> Engine::stop(Patience patience) {
  routers_.clear();
  return stop_outputs(std::exchange(running_, {}), patience);
}

Result<std::size_t> Engine::stop_outputs(const std::vector<Running>& outputs, Patience patience) {
  for (const Running& running : outputs) running.output->begin_stop();
  Result<std::size_t> total = 0;
  for (const Running& running : outputs) {
    const Result<std::size_t> remaining = running.output->finish_stop(patience);
    if (total) total = remaining.transform([&](std::size_t chunks) { return *total + chunks; });
  }
  return total;
}

Sink& Engine::entrance(std::string_view label) { return *routers_.at(std::string(label)); }

Result<void> Engine::commit() {
  for (const auto& [plan, output] : running_) {
    if (plan.is_optional) continue;
    Result<void> synced = output->sync();
    if (synced) continue;
    rollback();
    return synced;
  }
  for (const auto& [plan, output] : running_) {
    if (const Result<void> synced = plan.is_optional ? output->sync() : Result<void>(); !synced) {
      skip_counter({.name = plan.id})(output->rollback(), synced.error());
    }
    output->commit();
  }
  unmatched_->commit();
  return {};
}

void Engine::rollback() {
  for (const Running& running : running_) running.output->rollback();
  unmatched_->rollback();
}

TimePoint Engine::tick() {
  TimePoint next = never;
  for (const Running& running : running_) next = std::min(next, running.output->tick());
  return next;
}

Result<std::size_t> drain_outputs(Blueprint blueprint, const Surroundings& world, Metrics& metrics,
                                  Duration patience) {
  for (OutputPlan& plan : blueprint.outputs) {
    if (plan.gcs) plan.gcs->flush.at_shutdown = true;
  }
  Engine engine(world, metrics);
  TRY(engine.apply(blueprint));
  engine.flush();
  // A stalled request ends by itself, after client_timeout, and then counts as a failure.
  return engine.stop({24h, patience});
}

}  // namespace gcsink
