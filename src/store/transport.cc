#include "store/transport.h"

#include <google/cloud/credentials.h>
#include <google/cloud/internal/rest_options.h>
#include <google/cloud/storage/options.h>
#include <unistd.h>

#include "core/host.h"

namespace gcsink {
namespace {

// The path that is built into libcurl belongs to the machine that built it.
std::optional<std::string> system_certificates() {
  if (auto chosen = environment("SSL_CERT_FILE")) return chosen;
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch
                             "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat
                             "/etc/ssl/ca-bundle.pem",              // SUSE
                             "/etc/ssl/cert.pem"}) {
    if (::access(bundle, R_OK) == 0) return bundle;
  }
  return std::nullopt;
}

}  // namespace

google::cloud::Options transport_options(Duration timeout) {
  namespace cloud = google::cloud;
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(timeout);
  auto options = cloud::Options()
                     .set<cloud::storage::TransferStallTimeoutOption>(seconds)
                     .set<cloud::storage::DownloadStallTimeoutOption>(seconds)
                     .set<cloud::rest_internal::TransferStallTimeoutOption>(seconds)
                     .set<cloud::rest_internal::DownloadStallTimeoutOption>(seconds)
                     .set<cloud::rest_internal::TransferStallMinimumRateOption>(1)
                     .set<cloud::rest_internal::DownloadStallMinimumRateOption>(1);
  if (const auto bundle = system_certificates()) options.set<cloud::CARootsFilePathOption>(*bundle);
  return options;
}

}  // namespace gcsink
