#include "output/gcs/shipment_policy.h"

#include <algorithm>

#include "core/chunk_info.h"

namespace gcsink {
namespace {

constexpr std::uint64_t most_shipment_memory = 512 * mib;  // For each output.
constexpr std::uint64_t most_saved_bytes = 64 * gib;

std::string owner_of_shipment(const GcsOptions& options, Purpose purpose) {
  if (purpose == Purpose::resume_shipments) return "";  // Each folder keeps the one that it has.
  ChunkOwner owner = options.save_place.owner;
  // These must not follow an @id to another bucket or path, for which --once reads all files again.
  if (purpose == Purpose::ship_once) owner.id.clear();
  return owner.text();
}

}  // namespace

BufferOptions shipment_buffer(const GcsOptions& options, Purpose purpose) {
  const BufferOptions& configured = options.buffer;
  const bool on_disk = purpose == Purpose::save || purpose == Purpose::ship_once;
  const std::string shipments = purpose == Purpose::ship ? "" : options.save_place.shipments();
  return {.medium = on_disk ? BufferOptions::Medium::file : BufferOptions::Medium::memory,
          .folder = on_disk ? shipments + "/" + ChunkId::generate(system_clock().now()).hex() : "",
          .save_under = shipments,
          .owner = owner_of_shipment(options, purpose),
          .is_folder_saved = on_disk,
          .chunk_limit_size = configured.chunk_limit_size,
          .chunk_limit_records = configured.chunk_limit_records,
          .chunk_full_threshold = 1,
          .total_limit_size = purpose == Purpose::save
                                  ? most_saved_bytes
                                  : std::min(configured.total_limit_size, most_shipment_memory),
          .packing = {.gzip = configured.packing.gzip},
          .layout = configured.layout,
          .holds_rows = configured.holds_rows,
          .file_permission = configured.file_permission,
          .dir_permission = configured.dir_permission};
}

}  // namespace gcsink
