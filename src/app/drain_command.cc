#include "app/commands.h"
#include "app/engine.h"
#include "app/saved_shipments.h"
#include "core/plural.h"

namespace gcsink {

Result<void> drain_command(const CommonArguments& arguments, double patience_seconds) {
  const Blueprint blueprint = TRY(read_blueprint(arguments, SourceUse::skip));
  const Surroundings world = real_surroundings(arguments);
  const Duration patience = from_seconds(patience_seconds);
  // These come first, since a running daemon may hold the other buffers.
  std::size_t remaining = upload_saved_shipments(blueprint, world, patience);
  Metrics metrics;
  remaining += TRY(drain_outputs(blueprint, world, metrics, patience));
  if (remaining > 0) {
    return fail(ErrorKind::unavailable, "could not upload {}, which the buffers keep",
                plural(remaining, "chunk"));
  }
  log::info("the buffers are empty");
  return {};
}

}  // namespace gcsink
