// A folder that stands for a bucket, under the same rules:
//
//   FOLDER/BUCKET/NAME                  the objects, and nothing else
//   FOLDER/.gcsink/BUCKET/incoming/     objects that are being written
//   FOLDER/.gcsink/BUCKET/metadata/     a JSON file for each object
//
// An object is written and synced under incoming/, and so is its metadata, before one link or
// rename makes it visible. Metadata is filed under the identity of the object's file and not under
// its name, so the two appear together whichever process wins a name or is killed. A copy of the
// folder therefore has the objects without their metadata.
#pragma once

#include <memory>
#include <string>

#include "store/object_store.h"
#include "store/store_options.h"

namespace gcsink {

std::shared_ptr<ObjectStore> open_local_store(const StoreOptions& options,
                                              const std::string& folder);

}  // namespace gcsink
