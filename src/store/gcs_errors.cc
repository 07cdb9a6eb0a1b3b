#include "store/gcs_errors.h"

#include <string>

#include "core/text.h"

namespace gcsink {
namespace {

using google::cloud::Status;
using google::cloud::StatusCode;

constexpr std::size_t longest_cause = 1500;

struct Verdict {
  ErrorKind kind;
  std::string_view remedy;
};

constexpr Verdict passing_fault{ErrorKind::unavailable, "this usually passes"};
constexpr Verdict taken_name{ErrorKind::name_taken, "an object has this name already"};

// 0 if the service's error did not have the usual form.
int http_status(const Status& status) {
  const auto& details = status.error_info().metadata();
  const auto found = details.find("http_status_code");
  return found == details.end() ? 0 : to_number<int>(found->second).value_or(0);
}

// The status's text without the library's preamble, and without any upload URL: one alone
// authorises writing.
std::string cause_of(const Status& status) {
  std::string_view message = status.message();
  for (const std::string_view preamble : {"with a last message of ", "() - CURL error "}) {
    const std::size_t at = message.find(preamble);
    if (at != std::string_view::npos) message.remove_prefix(at + preamble.size());
  }
  std::string cause;
  if (http_status(status) != 0) cause = fmt::format("HTTP {}: ", http_status(status));
  if (!service_answered(status)) cause = "network error ";
  for (const std::string_view word : split(trim(message.substr(0, longest_cause)), ' ')) {
    const bool is_secret = word.contains("upload_id") || word.contains("/upload/");
    cause += is_secret ? "[upload URL]" : printable(word);
    cause += ' ';
  }
  while (cause.ends_with(' ') || cause.ends_with('.')) cause.pop_back();
  return cause;
}

// Only the first permission counts: an object's name, which may spell anything, comes later.
bool names_delete_permission(std::string_view message) {
  const std::size_t at = message.find("storage.objects.");
  return at != std::string_view::npos && message.substr(at).starts_with("storage.objects.delete");
}

Verdict judge_forbidden(const Status& status, RequestTraits request) {
  const std::string reason = to_lower(status.error_info().reason());
  if (http_status(status) == 405 || status.message().ends_with("status code: 405")) {
    return {ErrorKind::unavailable, "check the endpoint and the proxy"};
  }
  if (reason.contains("limitexceeded") || reason.contains("quotaexceeded")) {
    return {ErrorKind::unavailable, "if this lasts, flush less often or raise the quota"};
  }
  if (reason == "retentionpolicynotmet" || reason == "objectunderactivehold") {
    return {ErrorKind::policy_refused, "the bucket protects the object that has this name"};
  }
  if (request.create_only && names_delete_permission(status.message())) return taken_name;
  return {ErrorKind::permission_denied, "grant the account that permission on the bucket"};
}

// Encryption enforcement answers with the reason of a failed precondition, so only the words tell.
Verdict judge_precondition(const Status& status, RequestTraits request) {
  const std::string& reason = status.error_info().reason();
  const std::string message = to_lower(status.message());
  const bool is_ours = (reason.empty() || reason == "conditionNotMet") &&
                       (message.contains("pre-condition") || message.contains("precondition") ||
                        message.contains("ifgenerationmatch"));
  if (request.create_only && is_ours) return taken_name;
  return {ErrorKind::policy_refused,
          "check acl, encryption_key and kms_key_name against the policies of the bucket and the "
          "organisation"};
}

Verdict judge_bad_request(const Status& status) {
  // The library files every 4xx that it does not know here, such as 407 and 499.
  if (http_status(status) > 400) return passing_fault;
  const std::string text = to_lower(status.error_info().reason() + " " + status.message());
  if (text.contains("crc32c")) return {ErrorKind::unavailable, "the data was damaged on the way"};
  if (text.contains("uniform bucket-level access")) {
    return {ErrorKind::policy_refused, "remove the option acl"};
  }
  if (text.contains("requester pays") || text.contains("userproject")) {
    return {ErrorKind::policy_refused, "set user_project to a project that may be billed"};
  }
  if (text.contains("cloudkms") || text.contains("cloud kms")) {
    return {ErrorKind::policy_refused, "check kms_key_name and the state of that key"};
  }
  return {ErrorKind::invalid, "check the options that this names"};
}

Verdict judge(const Status& status, RequestTraits request) {
  if (!service_answered(status)) {
    const std::string message = to_lower(status.message());
    return {ErrorKind::unavailable,
            message.contains("cert")
                ? "install the system's CA certificates, or name a bundle in SSL_CERT_FILE"
                : "if this lasts, check the network, the proxy and the endpoint"};
  }
  // The library's own complaint, as about a reply that it cannot parse, is not a refusal.
  if (status.error_info().domain() == "gcloud-cpp") return passing_fault;

  switch (status.code()) {
    case StatusCode::kUnauthenticated:
      return {ErrorKind::unauthenticated, "if this lasts, check that the account is enabled"};
    case StatusCode::kPermissionDenied:
      return judge_forbidden(status, request);
    case StatusCode::kFailedPrecondition:
      return judge_precondition(status, request);
    case StatusCode::kInvalidArgument:
      return judge_bad_request(status);
    case StatusCode::kNotFound:
      if (request.in_session) return {ErrorKind::unavailable, "the upload must start again"};
      return {ErrorKind::not_found, "check the name, and that it exists"};
    default:
      return passing_fault;
  }
}

}  // namespace

Error storage_error(const Status& status, RequestTraits request) {
  const Verdict verdict = judge(status, request);
  return {verdict.kind, fmt::format("{}; {}", cause_of(status), verdict.remedy)};
}

Error token_error(const Status& status) {
  // The library quotes a reply that it cannot use, and that may hold a token.
  if (status.message().contains("access_token") || status.message().contains("accessToken")) {
    return {ErrorKind::unavailable, "the reply holds no usable token"};
  }
  const bool may_pass = !service_answered(status) || status.code() == StatusCode::kUnavailable ||
                        status.code() == StatusCode::kInternal;
  return {may_pass ? ErrorKind::unavailable : ErrorKind::unauthenticated, cause_of(status)};
}

bool service_answered(const Status& status) {
  return http_status(status) != 0 || !status.message().contains("CURL error");
}

bool is_missing_bucket(const Status& status) {
  return status.code() == StatusCode::kNotFound && !status.message().contains("No such object") &&
         status.message().contains("bucket does not exist");
}

}  // namespace gcsink
