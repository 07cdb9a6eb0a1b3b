#pragma once

#include <string>

#include "config/scanner.h"

namespace gcsink::config {

// A value as it is written: bare, quoted, or a JSON array or object over any number of lines.
struct Literal {
  // `use_nil` and `use_default` replace the whole value that they stand in.
  enum class Kind { text, use_nil, use_default };

  Kind kind = Kind::text;
  std::string text;
};

// A bare value ends at a comment or the end of the line.
[[nodiscard]] Result<Literal> scan_value(Scanner& scanner);

// The same for the argument of a section, which a bare `>` ends too.
[[nodiscard]] Result<Literal> scan_argument(Scanner& scanner);

// A string in single or double quotes, with the scanner at the opening one. `depth` counts the
// embedded expressions around it.
[[nodiscard]] Result<Literal> scan_quoted(Scanner& scanner, int depth = 0);

}  // namespace gcsink::config
