#include "app/saved_shipments.h"

#include "app/engine.h"
#include "core/plural.h"

namespace gcsink {
namespace {

// A folder that another process has locked counts as empty: that process sees to it.
Result<std::size_t> upload_saved_folder(OutputPlan plan, const std::string& folder,
                                        const Surroundings& world, Duration patience) {
  plan.gcs->buffer.medium = BufferOptions::Medium::memory;
  plan.gcs->buffer.folder = folder;
  plan.gcs->buffer.fluentd.reset();
  Metrics metrics;
  const std::shared_ptr<OutputProbe> probe = metrics.output(plan.id, plan.type);
  const std::size_t remaining = TRY(drain_outputs({.outputs = {plan}}, world, metrics, patience));
  if (const std::uint64_t stored = probe->events_stored + probe->events_secondary; stored > 0) {
    log::info("{}: stored {} that an earlier `gcsink ship` had saved", plan.id,
              plural(stored, "event"));
  }
  if (remaining > 0)
    log::warn("{}: {} still holds {}", plan.id, folder, plural(remaining, "chunk"));
  BufferFolder::remove_if_empty(world.files, folder);
  return remaining;
}

}  // namespace

std::string new_shipment_folder(const OutputPlan& plan) {
  if (plan.ship_folder.empty()) return "";
  return plan.ship_folder + "/" + ChunkId::generate(system_clock().now()).hex();
}

std::size_t upload_saved_shipments(const Blueprint& blueprint, const Surroundings& world,
                                   Duration patience) {
  std::size_t remaining = 0;
  for (const OutputPlan& plan : blueprint.outputs) {
    for (const std::string& name :
         world.files.list(plan.ship_folder).value_or(std::vector<std::string>())) {
      const std::string folder = plan.ship_folder + "/" + name;
      if (!BufferFolder::holds_chunks(world.files, folder)) continue;
      // Once patience has run out, the others get one try each.
      const auto left = upload_saved_folder(plan, folder, world, remaining == 0 ? patience : 0s);
      if (!left) log::error("cannot upload what is saved in {}: {}", folder, left.error().message);
      remaining += left.value_or(1);
    }
  }
  return remaining;
}

}  // namespace gcsink
