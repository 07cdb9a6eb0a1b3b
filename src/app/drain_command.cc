#include "app/commands.h"
#include "app/engine.h"
#include "app/saved_shipments.h"
#include "core/plural.h"

namespace gcsink {

Result<void> drain_command(const CommonArguments& arguments, double patience_seconds) {
  Blueprint blueprint = TRY(read_blueprint(arguments, SourceUse::skip));
  for (OutputPlan& plan : blueprint.outputs) {
    if (plan.gcs) plan.gcs->flush.at_shutdown = true;
  }
  // These come first, since a running daemon may hold the other buffers.
  std::size_t remaining = upload_saved_shipments(blueprint, real_surroundings(arguments),
                                                 from_seconds(patience_seconds));
  Metrics metrics;
  Engine engine(real_surroundings(arguments), metrics);
  TRY(engine.apply(blueprint));
  engine.flush();
  // A stalled request ends by itself, after client_timeout, and then counts as a failure.
  remaining += TRY(engine.stop({24h, from_seconds(patience_seconds)}));
  if (remaining > 0) {
    return fail(ErrorKind::unavailable, "could not upload {}, which the buffers keep",
                plural(remaining, "chunk"));
  }
  log::info("the buffers are empty");
  return {};
}

}  // namespace gcsink
