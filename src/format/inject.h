#pragma once

#include "format/formatter.h"

namespace gcsink {

// Adds the fields that `inject` asks for to each record, before `formatter` sees it.
[[nodiscard]] Result<std::unique_ptr<Formatter>> with_injection(
    const config::Section& inject, std::unique_ptr<Formatter> formatter);

config::ManualEntry describe_injection();

}  // namespace gcsink
