#pragma once

#include <memory>
#include <optional>
#include <string>

#include "store/object_store.h"
#include "store/store_options.h"

namespace gcsink {

// The bucket in Cloud Storage, or with `local_folder` the folder that stands for it. Makes no
// request and creates nothing. Fails if the credentials that it finds cannot be read.
[[nodiscard]] Result<std::shared_ptr<ObjectStore>> open_store(
    const StoreOptions& options, const std::optional<std::string>& local_folder);

}  // namespace gcsink
