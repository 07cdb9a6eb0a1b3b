#include "support/gcs/token_service.h"

#include <fmt/chrono.h>

#include "support/gcs/replies.h"

namespace gcsink::test {
namespace {

constexpr std::string_view token_root = "/token/";
constexpr std::string_view metadata_root = "/computeMetadata/";
constexpr std::string_view impersonation_suffix = ":generateAccessToken";

HttpResponse oauth_reply(const std::string& token) {
  return {200,
          fmt::format(R"({{"access_token":"{}","expires_in":3600,"token_type":"Bearer",)"
                      R"("issued_token_type":"urn:ietf:params:oauth:token-type:access_token"}})",
                      token)};
}

}  // namespace

Step TokenService::step_of(const FakeRequest& request) {
  const std::string& path = request.path;
  if (path.starts_with(metadata_root)) {
    return path.ends_with("/token") ? Step::token : Step::metadata_server;
  }
  const bool for_token = path.starts_with(token_root) || path.ends_with(impersonation_suffix);
  return for_token ? Step::token : Step::unknown;
}

HttpResponse TokenService::answer(const FakeRequest& request) {
  const std::string& path = request.path;
  if (path.starts_with(token_root)) return oauth_reply(issue(path.substr(token_root.size())));
  if (path.ends_with(impersonation_suffix)) {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    return {200, fmt::format(R"({{"accessToken":"{}","expireTime":"{:%FT%TZ}"}})",
                             issue("impersonated"), now + 1h)};
  }
  if (request.header("metadata-flavor") != "Google") {
    return error_reply(403, "forbidden", "Missing Metadata-Flavor:Google header.");
  }
  HttpResponse response = error_reply(404, "notFound", "Not Found");
  if (path.ends_with("/token")) {
    response = oauth_reply(issue("metadata"));
  } else if (path.ends_with("/project/project-id")) {
    response = {200, "metadata-project", {{"Content-Type", "application/text"}}};
  } else if (path.contains("/service-accounts/")) {
    response = {200, R"({"email":"machine@example.iam.gserviceaccount.com","scopes":[]})"};
  }
  response.headers["Metadata-Flavor"] = "Google";
  return response;
}

bool TokenService::accepts(const FakeRequest& request) const {
  return valid_.contains(request.header("authorization"));
}

std::string TokenService::issue(const std::string& label) {
  std::string token = fmt::format("{}-{}", label, ++issued_[label]);
  valid_.insert("Bearer " + token);
  return token;
}

}  // namespace gcsink::test
