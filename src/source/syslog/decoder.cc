#include "source/syslog/decoder.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "event/event_time.h"
#include "ruby/strings.h"

namespace gcsink {
namespace {

constexpr std::array<std::string_view, 8> severities{"emerg", "alert",  "crit", "err",
                                                     "warn",  "notice", "info", "debug"};
// The last stands for every number that has no name.
constexpr std::array<std::string_view, 25> facilities{
    "kern",   "user",     "mail",   "daemon", "auth",   "syslog", "lpr", "news",   "uucp",
    "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "at",  "local0", "local1",
    "local2", "local3",   "local4", "local5", "local6", "local7", ""};

constexpr std::string_view empty_record = "\x80";

// Takes "<13>" from the front.
std::optional<std::size_t> take_priority(std::string_view& text) {
  const std::size_t end = text.find('>');
  if (!text.starts_with('<') || end == std::string_view::npos) return std::nullopt;
  const auto priority = to_number<std::size_t>(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return priority;
}

}  // namespace

SyslogDecoder::SyslogDecoder(const SyslogOptions& options, SourceProbe& probe)
    : options_(options),
      probe_(probe),
      parser_(options.parser.make()),
      unmatched_tag_(options.tag + ".unmatched") {
  for (const std::string_view facility : facilities) {
    for (const std::string_view severity : severities) {
      tags_.push_back(fmt::format("{}.{}.{}", options.tag, facility, severity));
    }
  }
}

void SyslogDecoder::decode(std::string_view message, const Sender& sender,
                           const Receiver& receiver) {
  message = ruby::chomp(message);
  if (message.empty()) return;
  std::string_view text = message;
  const std::optional<std::size_t> priority = take_priority(text);
  if (!priority) return reject(message, "it has no priority, such as <13>", sender, receiver);

  const bool has_priority = options_.parser_reads_priority;
  const Parsed parsed = parser_->parse(has_priority ? message : text, current_event_time());
  const std::size_t severity = *priority % severities.size();
  const std::size_t facility = std::min(*priority / severities.size(), facilities.size() - 1);
  if (options_.severity_key) editor_.set(*options_.severity_key).string(severities[severity]);
  if (options_.facility_key) {
    MsgpackWriter value = editor_.set(*options_.facility_key);
    facilities[facility].empty() ? value.nil() : value.string(facilities[facility]);
  }
  options_.sender_fields.set(editor_, sender.host, sender.name);
  const auto removed = has_priority ? std::optional<std::string_view>("pri") : std::nullopt;
  for (const Event& event : parsed.events) {
    receiver(tags_[facility * severities.size() + severity],
             {event.time, editor_.apply(event.record, removed)});
  }
  if (parsed.failure) reject(message, parsed.failure->cause, sender, receiver);
}

void SyslogDecoder::reject(std::string_view message, std::string_view cause, const Sender& sender,
                           const Receiver& receiver) {
  ++probe_.lines_unmatched;
  if (!options_.emit_unmatched_lines) {
    return unmatched_.warn(
        "dropped a syslog message from {}, which emit_unmatched_lines would keep: {}",
        sender.address, cause);
  }
  unmatched_editor_.set("unmatched_line").string(message);
  options_.sender_fields.set(unmatched_editor_, sender.host, sender.name);
  receiver(unmatched_tag_, {current_event_time(), unmatched_editor_.apply(empty_record)});
}

void SyslogDecoder::note_too_long(const Address& sender) {
  ++probe_.lines_too_long;
  too_long_.warn("dropped a syslog message from {} that is over message_length_limit ({} bytes)",
                 sender, options_.message_length_limit);
}

}  // namespace gcsink
