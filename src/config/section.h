#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/location.h"

namespace gcsink::config {

struct Setting {
  std::string name;
  std::optional<std::string> value;  // Absent after `use_nil`.
  Location location;
  Result<void> evaluation;       // Fails if the value holds Ruby that we cannot evaluate.
  bool is_interpolated = false;  // It was written in a way that evaluates `#{...}`.
};

// One <name argument> block, or the whole file. It remembers which names were asked for, so that
// warn_unknown() can report the rest once every part of the program has taken its options.
class Section {
 public:
  std::string name;
  std::string argument;
  Result<void> argument_evaluation;
  Location location;
  std::vector<Setting> settings;
  std::vector<Section> sections;
  bool is_implied = false;  // It is not written out, but stands for flat parameters of its parent.

  // Adds a setting, or replaces the one of that name.
  void set(Setting setting);

  [[nodiscard]] const Setting* find(std::string_view setting) const;
  [[nodiscard]] bool has(std::string_view setting) const { return find(setting) != nullptr; }
  [[nodiscard]] std::optional<std::string> value(std::string_view setting) const;
  // Whether it has a value that is not empty.
  [[nodiscard]] bool is_filled(std::string_view setting) const {
    return !value(setting).value_or("").empty();
  }
  // The setting's place if it is there, and else the section's.
  [[nodiscard]] const Location& location_of(std::string_view setting) const;

  // The value of @type, or of its old spelling without the @.
  [[nodiscard]] std::optional<std::string> type() const;

  [[nodiscard]] std::vector<const Section*> children(std::string_view section) const;
  // Null if there is none; an error if there are two.
  [[nodiscard]] Result<const Section*> child(std::string_view section) const;

  // Fails with all that the parser had to skip: Ruby, and includes that are no local files. The
  // first leaves the subsections out.
  [[nodiscard]] Result<void> check_own_values() const;
  [[nodiscard]] Result<void> check_values() const;

  // Stops warn_unknown() from looking inside.
  void ignore_content() const { content_ignored_ = true; }
  // Logs every setting and subsection that nobody asked for, with the nearest name that was.
  void warn_unknown() const;
  // Logs text that looks like a placeholder and stays as it is, in the settings that were asked
  // for.
  void warn_of_lookalikes() const;

  // Equal for sections that say the same, wherever they stand. It reveals no secret.
  [[nodiscard]] std::string fingerprint() const;

 private:
  using Names = std::set<std::string, std::less<>>;
  mutable Names known_settings_;
  mutable Names known_sections_;
  mutable bool content_ignored_ = false;
};

}  // namespace gcsink::config
