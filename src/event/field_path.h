#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/result.h"

namespace gcsink {

// A field of a record, in the syntax of Fluentd's record_accessor: a plain key, $.a.b[0] or
// $['a']['b'][0].
class FieldPath {
 public:
  static Result<FieldPath> parse(std::string_view text);

  // The field's MessagePack bytes. A path that leads through a scalar finds nothing.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view record) const;

 private:
  using Step = std::variant<std::string, std::int64_t>;  // A negative index counts from the end.
  static std::optional<Step> take_step(std::string_view& rest);

  std::vector<Step> steps_;
};

}  // namespace gcsink
