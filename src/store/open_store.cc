#include "store/open_store.h"

#include "store/gcs_store.h"
#include "store/local_store.h"

namespace gcsink {

Result<std::shared_ptr<ObjectStore>> open_store(const StoreOptions& options,
                                                const std::optional<std::string>& local_folder) {
  if (!local_folder) return open_gcs_store(options);
  if (local_folder->empty()) return fail(ErrorKind::invalid, "the local folder's name is empty");
  return open_local_store(options, *local_folder);
}

}  // namespace gcsink
