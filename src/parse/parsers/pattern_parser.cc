#include "parse/parsers/pattern_parser.h"

#include "config/regexp_type.h"
#include "parse/parser_type.h"

namespace gcsink {
namespace {

struct PatternOptions {
  config::OptionTable table(bool needs_expression = true) {
    config::OptionTable table;
    auto& option = table.add("expression", expression, config::regexp(),
                             "A regular expression of Ruby's, with at least one `(?<name>...)`.");
    if (needs_expression) option.required();
    table.add("ignorecase", flags.ignores_case, config::flag(), "The old spelling of `/.../i`.");
    table.add("multiline", flags.dot_matches_line_feed, config::flag(),
              "The old spelling of `/.../m`.");
    return table;
  }

  std::optional<ruby::Regexp> expression;
  ruby::RegexpFlags flags;
};

}  // namespace

Result<void> check_names(const ruby::Regexp& pattern, const Location& location) {
  if (!pattern.names().empty()) return {};
  return refuse(location, "the pattern makes no field; name a group, as in (?<message>.*)");
}

Result<PatternSetup> PatternSetup::read(const config::Section& parse, const ParserContext& context,
                                        std::string_view built_in,
                                        std::optional<std::string> time_format) {
  PatternOptions options;
  RecordRules rules = TRY(RecordRules::read(
      parse, context, {.time_key = "time", .time = {.format = std::move(time_format)}},
      options.table(built_in.empty())));
  const Location& location = parse.location_of("expression");
  if (!options.expression || options.flags.ignores_case || options.flags.dot_matches_line_feed) {
    const Result<ruby::Regexp> compiled = ruby::Regexp::compile(
        options.expression ? options.expression->source() : built_in, options.flags);
    if (!compiled) return refuse(location, "{}", compiled.error().message);
    options.expression = *compiled;
  }
  TRY(check_names(*options.expression, location));
  return PatternSetup{*options.expression, std::move(rules)};
}

Result<ParserMaker> read_pattern_as_type(std::string_view pattern, const config::Section& parse,
                                         const ParserContext& context) {
  return reader_with_pattern(pattern.substr(1, pattern.size() - 2))(parse, context);
}

ParserType regexp_parser() {
  return {"regexp", "Each named group that takes part in the match becomes a field.",
          reader_with_pattern(""), manual_of<PatternOptions>()};
}

}  // namespace gcsink
