#pragma once

#include <google/cloud/options.h>

#include "core/clock.h"

namespace gcsink {

// What every request of Google's library needs, whether for a token or an object: the
// certificates to trust, and how long to wait for a connection or for progress.
google::cloud::Options transport_options(Duration timeout);

}  // namespace gcsink
