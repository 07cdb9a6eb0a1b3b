#pragma once

#include <memory>

#include "store/object_store.h"
#include "store/store_options.h"

namespace gcsink {

// A bucket of Cloud Storage, or of the emulator that STORAGE_EMULATOR_HOST names.
[[nodiscard]] Result<std::shared_ptr<ObjectStore>> open_gcs_store(const StoreOptions& options);

}  // namespace gcsink
