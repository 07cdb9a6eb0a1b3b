#include "store/object_rules.h"

#include "core/text.h"

namespace gcsink {

Result<void> check_object_name(std::string_view name) {
  constexpr std::size_t longest_name = 1024;
  const auto refuse = [&](std::string_view why) {
    return fail(ErrorKind::invalid, "'{}' cannot name an object: {}; change object_key_format",
                printable(name.substr(0, longest_name)), why);
  };
  if (name.empty() || name.size() > longest_name) return refuse("a name has 1 to 1,024 bytes");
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
