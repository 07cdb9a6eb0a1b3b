#include "store/object_rules.h"

#include <algorithm>

#include "core/text.h"

namespace gcsink {

Result<void> check_bucket_name(std::string_view name) {
  const auto refuse = [&](std::string_view why) {
    return fail(ErrorKind::invalid, "no bucket can be called {}: {}; correct the option bucket",
                name, why);
  };
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string_view::npos) {
    return refuse("a name has only lower-case letters, digits, dashes, underscores and dots");
  }
  const std::vector<std::string_view> parts = split(name, '.');
  if (name.size() < 3 || name.size() > 222 ||
      std::ranges::any_of(parts, [](auto part) { return part.size() > 63; })) {
    return refuse("a name has 3 to 63 characters, or up to 222 with a dot after at most every 63");
  }
  const auto is_mark = [](char letter) { return std::string_view("-_.").contains(letter); };
  if (is_mark(name.front()) || is_mark(name.back()) || name.contains("..")) {
    return refuse("a name starts and ends with a letter or a digit, and has no two dots in a row");
  }
  if (parts.size() == 4 && consists_of(name, "0123456789.")) {
    return refuse("a name may not look like an IP address");
  }
  if (name.starts_with("goog") || name.contains("google") || name.contains("g00gle")) {
    return refuse("a name may not start with goog, or hold google");
  }
  return {};
}

Result<void> check_object_name(std::string_view name) {
  const auto refuse = [&](std::string_view why) {
    return fail(ErrorKind::invalid, "'{}' cannot name an object: {}; change object_key_format",
                printable(name.substr(0, longest_object_name)), why);
  };
  if (name.empty() || name.size() > longest_object_name)
    return refuse("a name has 1 to 1,024 bytes");
  if (!is_utf8(name)) return refuse("it is not UTF-8");
  if (name.contains('\r') || name.contains('\n') || name.contains('\0')) {
    return refuse("it holds a line break or a zero byte");
  }
  if (name == "." || name == ".." || name.starts_with(".well-known/acme-challenge/")) {
    return refuse("the name is reserved");
  }
  return {};
}

Result<std::map<std::string, std::string>> checked_metadata(
    const Upload& upload, const std::map<std::string, std::string>& configured) {
  TRY(check_object_name(upload.name));
  auto metadata = upload.metadata;
  metadata.insert(configured.begin(), configured.end());
  bool is_text = is_utf8(upload.content_type) && is_utf8(upload.content_encoding);
  for (const auto& [key, value] : metadata) is_text = is_text && is_utf8(key) && is_utf8(value);
  if (!is_text) return fail(ErrorKind::invalid, "the metadata of {} is not UTF-8", upload.name);
  return metadata;
}

}  // namespace gcsink
