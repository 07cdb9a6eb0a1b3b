#pragma once

#include "config/literal.h"

namespace gcsink::config {

// Evaluates what follows `#{`, through its `}`. It knows the little Ruby that configurations use
// to read their environment, and refuses the rest. `depth` counts the expressions around this one.
[[nodiscard]] Result<Literal> evaluate_embedded_ruby(Scanner& scanner, int depth);

}  // namespace gcsink::config
