#pragma once

#include <string_view>

#include "support/gcs/fake_gcs.h"
#include "support/gcs/http_server.h"

namespace gcsink::test {

extern const std::string_view control_api_help;

// Carries out a request to /control/... on `gcs`.
HttpResponse answer_control_request(FakeGcs& gcs, const FakeRequest& request);

}  // namespace gcsink::test
