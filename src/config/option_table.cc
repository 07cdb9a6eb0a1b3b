#include "config/option_table.h"

#include <fmt/ranges.h>

namespace gcsink::config {

OptionTable::Option& OptionTable::Option::by_default(std::string description) {
  default_ = std::move(description);
  return *this;
}

OptionTable::Option& OptionTable::add_option(std::string_view name, std::string type,
                                             const std::string& shown_default,
                                             std::string_view help,
                                             std::function<Result<void>(std::string_view)> assign) {
  Option& option = options_.emplace_back();
  option.name_ = name;
  option.type_ = std::move(type);
  if (!shown_default.empty()) option.default_ = fmt::format("`{}`", shown_default);
  option.help_ = help;
  option.assign_ = std::move(assign);
  return option;
}

void OptionTable::accept(std::initializer_list<std::string_view> names) {
  accepted_.insert(accepted_.end(), names.begin(), names.end());
}

Result<void> OptionTable::read(const Section& section) const {
  for (const std::string& name : accepted_) std::ignore = section.find(name);
  for (const Option& option : options_) {
    const Setting* setting = section.find(option.name_);
    if (setting == nullptr || !setting->value) {
      if (!option.is_required_) continue;
      return refuse(section.location, "<{}> needs the option {}", section.name, option.name_);
    }
    if (const auto assigned = option.assign_(*setting->value); !assigned) {
      return refuse(setting->location, "{}: {}{}", option.name_, assigned.error().message,
                    option.is_secret_ ? "" : fmt::format(", not '{:.200}'", *setting->value));
    }
  }
  return {};
}

std::string OptionTable::to_markdown() const {
  std::string text;
  if (!options_.empty()) text = "| Option | Type | Default | Meaning |\n|---|---|---|---|\n";
  for (const Option& option : options_) {
    text += fmt::format("| `{}` | {}{} | {} | {} |\n", option.name_, option.type_,
                        option.is_secret_ ? ", secret" : "",
                        option.is_required_ ? "required" : option.default_, option.help_);
  }
  if (!accepted_.empty()) {
    text += fmt::format("{}Accepted without effect: `{}`.\n", text.empty() ? "" : "\n",
                        fmt::join(accepted_, "`, `"));
  }
  return text;
}

}  // namespace gcsink::config
