#include "net/http_form.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/text.h"
#include "core/units.h"
#include "ruby/strings.h"

namespace gcsink {
namespace {

constexpr std::size_t most_form_parts = 64;
constexpr std::size_t longest_part_head = 16 * kib;

std::string percent_decoded(std::string_view text, char plus) {
  std::string decoded;
  decoded.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = &text[at] + 1;
    unsigned char byte = 0;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at] == '+' ? plus : text[at];
    }
  }
  return decoded;
}

// The UTF-8 for the four digits of a %uXXXX, which JavaScript's escape() writes.
std::optional<std::string> escaped_character(std::string_view digits) {
  unsigned code = 0;
  const char* end = digits.data() + digits.size();
  if (digits.size() != 4 || std::from_chars(digits.data(), end, code, 16).ptr != end) return {};
  Bytes character;
  ruby::append_character(code, character);
  if (!is_utf8(character.view())) return {};
  return std::string(character.view());
}

// "b" for the name "a" in `form-data; a="b"`.
std::string_view header_parameter(std::string_view header, std::string_view name) {
  for (std::string_view parameter : split(header, ';')) {
    const auto key = take_until(parameter, "=");
    if (!key || to_lower(trim(*key)) != name) continue;
    const std::string_view value = trim(parameter);
    const bool is_quoted = value.size() > 1 && value.starts_with('"') && value.ends_with('"');
    return is_quoted ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

std::string_view name_of_part(std::string_view head) {
  for (const std::string_view line : split(head, '\n')) {
    if (to_lower(line).starts_with("content-disposition:")) return header_parameter(line, "name");
  }
  return {};
}

}  // namespace

std::string decode_path(std::string_view path) {
  std::string decoded;
  while (const auto before = take_until(path, "%u")) {
    const std::optional<std::string> character = escaped_character(path.substr(0, 4));
    decoded += percent_decoded(*before, '+') + character.value_or("%u");
    if (character) path.remove_prefix(4);
  }
  return decoded + percent_decoded(path, '+');
}

std::string decode_form_value(std::string_view value) { return percent_decoded(value, ' '); }

void visit_form(std::string_view form, const FormVisitor& visit) {
  while (!form.empty()) {
    const std::string_view pair = form.substr(0, form.find('&'));
    form.remove_prefix(std::min(pair.size() + 1, form.size()));
    const std::string_view name = pair.substr(0, pair.find('='));
    if (!name.empty())
      visit(decode_form_value(name), pair.substr(std::min(name.size() + 1, pair.size())));
  }
}

Result<void> visit_multipart(std::string_view content_type, std::string_view body,
                             const FormVisitor& visit) {
  const std::string_view boundary = header_parameter(content_type, "boundary");
  if (boundary.empty()) return fail(ErrorKind::invalid, "the Content-Type names no boundary");
  const std::string delimiter = fmt::format("\r\n--{}", boundary);
  const auto malformed = fail(ErrorKind::invalid, "the multipart form is malformed or cut short");
  if (!take_until(body, delimiter.substr(2))) return malformed;
  for (std::size_t parts = 0; !body.starts_with("--"); ++parts) {
    if (parts == most_form_parts) {
      return fail(ErrorKind::invalid, "the form has more than {} parts", most_form_parts);
    }
    const auto head = take_until(body, "\r\n\r\n");
    const auto content = take_until(body, delimiter);
    if (!head || !content || head->size() > longest_part_head) return malformed;
    visit(std::string(name_of_part(*head)), *content);
  }
  return {};
}

}  // namespace gcsink
