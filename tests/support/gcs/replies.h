// The service's errors. Clients tell some of them apart only by their words.
#pragma once

#include <string>
#include <string_view>

#include "support/gcs/http_server.h"

namespace gcsink::test {

// An empty reason or message stands for the usual one of that status.
HttpResponse error_reply(int status, std::string_view reason = "", std::string_view message = "");

HttpResponse permission_reply(std::string_view permission);

}  // namespace gcsink::test
