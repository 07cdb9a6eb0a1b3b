#include "store/google_credentials.h"

#include <google/cloud/internal/oauth2_authorized_user_credentials.h>
#include <google/cloud/internal/oauth2_compute_engine_credentials.h>
#include <google/cloud/internal/oauth2_external_account_credentials.h>
#include <google/cloud/internal/oauth2_impersonate_service_account_credentials.h>
#include <google/cloud/internal/oauth2_service_account_credentials.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "store/gcs_errors.h"
#include "store/transport.h"

namespace gcsink {
namespace {

namespace cloud = google::cloud;
namespace oauth2 = google::cloud::oauth2_internal;
using TokenMaker = std::shared_ptr<oauth2::Credentials>;

// It is next door or not there at all, and its absence should be reported promptly.
constexpr Duration longest_metadata_server_wait = 4s;
constexpr int most_impersonations = 4;

oauth2::HttpClientFactory http_clients(Duration timeout) {
  return [options = transport_options(timeout)](const cloud::Options&) {
    return cloud::rest_internal::MakeDefaultRestClient("", options);
  };
}

template <typename T>
Result<T> parsed(cloud::StatusOr<T> result) {
  if (!result) return fail(ErrorKind::unauthenticated, "{}", result.status().message());
  return *std::move(result);
}

Result<TokenMaker> token_maker(const std::string& json, const oauth2::HttpClientFactory& http,
                               int impersonations = 0) {
  const std::string source = "these credentials";
  const auto fields = nlohmann::json::parse(json, nullptr, false);
  if (!fields.is_object()) return fail(ErrorKind::unauthenticated, "expected a JSON object");
  // Keys from before the field existed are those of service accounts.
  const std::string type =
      fields.value("type", fields.contains("private_key") ? "service_account" : "");

  if (type == "service_account") {
    // Google's storage clients exchange the key for a token, and do not sign their own.
    return parsed(oauth2::CreateServiceAccountCredentialsFromJsonContents(
        json, cloud::Options().set<oauth2::DisableSelfSignedJWTOption>({}), http));
  }
  if (type == "authorized_user") {
    auto info = TRY(parsed(oauth2::ParseAuthorizedUserCredentials(json, source)));
    return std::make_shared<oauth2::AuthorizedUserCredentials>(info, cloud::Options(), http);
  }
  if (type == "external_account") {
    auto info = TRY(parsed(oauth2::ParseExternalAccountConfiguration(json, {})));
    return std::make_shared<oauth2::ExternalAccountCredentials>(info, http);
  }
  if (type == "impersonated_service_account" && impersonations < most_impersonations) {
    auto info = TRY(parsed(oauth2::ParseImpersonatedServiceAccountCredentials(json, source)));
    auto caller = TRY(token_maker(info.source_credentials, http, impersonations + 1));
    const cloud::internal::ImpersonateServiceAccountConfig target(
        nullptr, info.service_account,
        cloud::Options().set<cloud::DelegatesOption>(info.delegates));
    return std::make_shared<oauth2::ImpersonateServiceAccountCredentials>(
        target, oauth2::MakeMinimalIamCredentialsRestStub(caller, cloud::Options(), http));
  }
  return fail(ErrorKind::unauthenticated,
              "expected the type service_account, authorized_user, external_account or "
              "impersonated_service_account");
}

class LibraryCredentials final : public GoogleCredentials {
 public:
  LibraryCredentials(TokenMaker maker, std::string identity, std::string project)
      : maker_(std::move(maker)), identity_(std::move(identity)), project_(std::move(project)) {}

  Result<AccessToken> fetch_token() override try {
    auto token = maker_->GetToken(std::chrono::system_clock::now());
    if (!token) return std::unexpected(token_error(token.status()));
    return AccessToken{token->token, token->expiration};
  } catch (const nlohmann::json::exception&) {
    return fail(ErrorKind::unavailable, "the reply holds no usable token");
  }

  std::optional<std::string> project() override {
    if (!project_.empty()) return project_;
    const auto asked = maker_->project_id();
    if (!asked || asked->empty()) return std::nullopt;
    return *asked;
  }

  [[nodiscard]] std::string identity() const override { return identity_; }

 private:
  TokenMaker maker_;
  std::string identity_;
  std::string project_;
};

}  // namespace

Result<std::unique_ptr<GoogleCredentials>> parse_credentials(const std::string& json,
                                                             Duration timeout) try {
  const std::string text(without_byte_order_mark(json));
  auto maker = TRY(token_maker(text, http_clients(timeout)));
  const auto fields = nlohmann::json::parse(text);
  const std::string identity =
      fields.value("type", "service_account") + " " + fields.value("client_email", "");
  return std::make_unique<LibraryCredentials>(std::move(maker), std::string(trim(identity)),
                                              fields.value("project_id", ""));
} catch (const nlohmann::json::exception&) {
  return fail(ErrorKind::unauthenticated, "a field has a value of the wrong type");
}

std::unique_ptr<GoogleCredentials> metadata_server_credentials(Duration timeout) {
  auto maker = std::make_shared<oauth2::ComputeEngineCredentials>(
      cloud::Options(), http_clients(std::min(timeout, longest_metadata_server_wait)));
  return std::make_unique<LibraryCredentials>(std::move(maker), "this machine's account", "");
}

}  // namespace gcsink
