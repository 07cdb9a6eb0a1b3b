// What the two kinds of HTTP source say to a request. Both run on a worker.
#pragma once

#include "input/http_server.h"
#include "input/intake.h"
#include "input/source.h"

namespace gcsink {

// Stores the request's records, and answers once they are committed.
HttpResponse answer_events(HttpRequest& request, Source& source, Intake& intake);

HttpResponse answer_monitoring(const HttpRequest& request, const PrometheusOptions& options,
                               const Metrics& metrics);

}  // namespace gcsink
