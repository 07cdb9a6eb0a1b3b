#include "observe/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "core/time_format.h"

namespace gcsink::log {
namespace {

constexpr std::size_t longest_message = 4096;

// Fluentd's layouts, so that whatever reads its log reads ours.
constexpr auto text_pattern = "%v";
constexpr auto json_pattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z",%v})";

// Not left to spdlog, which puts a colon in the offset.
std::string time_stamp() {
  return format_time("%F %T %z", unix_seconds(system_clock().now()), 0, TimeZone::local());
}

struct State {
  State() { logger.set_pattern(text_pattern); }

  std::mutex mutex;
  Level lowest = Level::info;
  Format format = Format::text;
  std::function<void(Level, std::string_view)> handler;
  spdlog::logger logger{"gcsink", std::make_shared<spdlog::sinks::stderr_sink_st>()};
};

// Never destroyed: a stalled upload's thread may outlive main().
State& state() {
  static auto* const instance = new State;
  return *instance;
}

}  // namespace

void configure(Level lowest, Format format) {
  const std::lock_guard lock(state().mutex);
  state().lowest = lowest;
  state().format = format;
  state().logger.set_pattern(format == Format::json ? json_pattern : text_pattern);
}

void redirect(std::function<void(Level, std::string_view)> handler) {
  const std::lock_guard lock(state().mutex);
  state().handler = std::move(handler);
}

void write(Level level, std::string_view message) {
  constexpr std::array names{"trace", "debug", "info", "warn", "error", "fatal"};
  const std::lock_guard lock(state().mutex);
  if (level < state().lowest) return;
  const std::string line = printable(message.substr(0, longest_message));
  if (state().handler) return state().handler(level, line);
  const char* name = names[std::to_underlying(level)];
  state().logger.log(
      spdlog::level::critical,
      state().format == Format::json
          ? fmt::format(R"("level":"{}","message":{})", name, nlohmann::json(line).dump())
          : fmt::format("{} [{}]: {}", time_stamp(), name, line));
}

void Throttle::pass(std::string_view message) {
  constexpr int messages_per_window = 5;
  const std::lock_guard lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now >= window_end_) {
    window_end_ = now + 10s;
    passed_ = 0;
  }
  if (passed_ == messages_per_window) {
    ++suppressed_;
    return;
  }
  ++passed_;
  if (suppressed_ == 0) return write(Level::warn, message);
  log::warn("{} ({} similar messages were left out)", message, std::exchange(suppressed_, 0));
}

}  // namespace gcsink::log
