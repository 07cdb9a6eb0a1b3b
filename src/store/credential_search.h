// Where credentials and the project are looked for. The order is that of Google's Ruby client,
// which is what users of fluent-plugin-gcs rely on. Nothing here makes a request.
#pragma once

#include <optional>
#include <string>

#include "core/result.h"
#include "store/store_options.h"

namespace gcsink {

struct CredentialSource {
  std::string origin;  // For messages, such as "keyfile /etc/key.json".
  std::string path;    // Empty if they are inline.
  std::string json;    // Empty if they are in a file.

  // The credentials as they are now.
  [[nodiscard]] Result<std::string> read() const;
};

// Nothing if only the metadata server is left.
std::optional<CredentialSource> find_credentials(const StoreOptions& options);

// The places that find_credentials() tries, for the error that there are none.
std::string places_searched(const StoreOptions& options);

// From the option or the environment.
std::optional<std::string> stated_project(const StoreOptions& options);

// The project of gcloud's active configuration.
std::optional<std::string> gcloud_project();

}  // namespace gcsink
