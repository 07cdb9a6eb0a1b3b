// What `gcsink ship` could not store and could not read again. Each run saves into buffer folders
// of its own inside an output's `ship_folder`, so no two runs, and no daemon, ever share one.
#pragma once

#include <cstddef>
#include <string>

#include "app/blueprint.h"
#include "output/gcs_output.h"

namespace gcsink {

// A name that is not in use, and that sorts after the earlier ones. Empty if there is nowhere.
std::string new_shipment_folder(const OutputPlan& plan);

// Uploads what is saved for these outputs, oldest first, and returns how many chunks remain.
// It logs why they do.
std::size_t upload_saved_shipments(const Blueprint& blueprint, const Surroundings& world,
                                   Duration patience);

}  // namespace gcsink
