#include "config/literal.h"

#include <cctype>

#include "config/embedded_ruby.h"
#include "core/text.h"

namespace gcsink::config {
namespace {

Result<void> append_embedded(Scanner& scanner, Literal& literal, int depth) {
  const Literal part = TRY(evaluate_embedded_ruby(scanner, depth));
  if (part.kind != Literal::Kind::text) literal.kind = part.kind;
  literal.text += part.text;
  return {};
}

Result<void> append_escape(Scanner& scanner, std::string& text) {
  const std::string_view escaped = scanner.take(1);
  if (escaped.empty() || escaped == "\n") return {};
  if (const std::size_t code = std::string_view("rntfb0").find(escaped); code < 6) {
    text += "\r\n\t\f\b"[code];
  } else if (std::isalnum(static_cast<unsigned char>(escaped.front())) != 0) {
    return refuse(scanner.location(), "unknown escape \\{}; a backslash is written \\\\", escaped);
  } else {
    text += escaped;
  }
  return {};
}

// Collects the text up to the closing bracket, without its comments. Whoever reads the option
// parses it.
Result<Literal> scan_json(Scanner& scanner) {
  const Location start = scanner.location();
  Literal literal;
  bool in_string = false;
  int depth = 0;
  do {
    if (scanner.at_end()) return refuse(start, "this JSON value is never closed");
    if (scanner.skip("#{")) {
      TRY(append_embedded(scanner, literal, 0));
    } else if (!in_string && scanner.at("#")) {
      scanner.take_until("\n");
    } else {
      const std::string_view next = scanner.take(in_string && scanner.at("\\") ? 2 : 1);
      if (next == "\"") in_string = !in_string;
      if (!in_string && (next == "[" || next == "{")) ++depth;
      if (!in_string && (next == "]" || next == "}")) --depth;
      literal.text += next;
    }
  } while (depth > 0);
  return literal;
}

// As in Fluentd, a `#` starts a comment after a blank, but not inside a word.
Literal scan_bare(Scanner& scanner, std::string_view stops) {
  const std::string_view line = scanner.rest().substr(0, scanner.rest().find_first_of(stops));
  const std::size_t comment = std::min(line.find(" #"), line.find("\t#"));
  return {.text = std::string(trim(scanner.take(std::min(comment, line.size()))))};
}

bool at_quote(const Scanner& scanner) { return scanner.at("\"") || scanner.at("'"); }

}  // namespace

Result<Literal> scan_quoted(Scanner& scanner, int depth) {
  const Location start = scanner.location();
  const std::string_view quote = scanner.take(1);
  const bool is_double = quote == "\"";
  Literal literal;
  while (!scanner.skip(quote)) {
    if (scanner.at_end() || (!is_double && scanner.at("\n"))) {
      return refuse(start, "the quote that opens here is never closed");
    }
    if (is_double && scanner.skip("#{")) {
      TRY(append_embedded(scanner, literal, depth));
    } else if (is_double && scanner.skip("\\")) {
      TRY(append_escape(scanner, literal.text));
    } else if (scanner.at("\\'") || scanner.at("\\\\")) {
      literal.text += scanner.take(2).back();
    } else {
      literal.text += scanner.take(1);
    }
  }
  return literal;
}

Result<Literal> scan_value(Scanner& scanner) {
  if (at_quote(scanner)) return scan_quoted(scanner);
  if (scanner.at("[") || scanner.at("{")) return scan_json(scanner);
  return scan_bare(scanner, "\n");
}

Result<Literal> scan_argument(Scanner& scanner) {
  if (at_quote(scanner)) return scan_quoted(scanner);
  return scan_bare(scanner, ">\n");
}

}  // namespace gcsink::config
