#include <sys/resource.h>

#include <csignal>

#include "app/commands.h"
#include "app/engine.h"
#include "core/host.h"
#include "core/plural.h"

namespace gcsink {
namespace {

class Daemon {
 public:
  explicit Daemon(const CommonArguments& arguments)
      : arguments_(arguments),
        engine_(real_surroundings(arguments), metrics_),
        intake_(engine_),
        sources_(intake_, metrics_) {}

  Result<void> apply(Blueprint blueprint) {
    Result<void> changed = change_to(blueprint);
    if (changed) {
      running_ = std::move(blueprint);
    } else if (!running_.outputs.empty()) {
      TRY(change_to(running_));
    }
    return changed;
  }

  void reload() {
    const Result<void> reloaded =
        read_blueprint(arguments_, SourceUse::read).and_then([&](Blueprint next) {
          return apply(std::move(next));
        });
    if (reloaded) return log::info("reloaded {}", arguments_.config_file);
    log::configure(running_.system.log_level, running_.system.log_format);
    log::error("{}; the running configuration stays", reloaded.error().message);
  }

  void flush() {
    log::info("flushing every buffer");
    intake_.run([&] { engine_.flush(); });
  }

  Result<std::size_t> stop(Patience patience) {
    sources_.stop();
    Result<std::size_t> remaining;
    intake_.run([&] { remaining = engine_.stop(patience); });
    return remaining;
  }

 private:
  // No source listens unless its events have a place to go.
  Result<void> change_to(const Blueprint& blueprint) {
    std::erase_if(listening_, [&](const SourcePlan& source) {
      return !blueprint.labels.contains(source.label);
    });
    Result<void> applied = sources_.apply(listening_);
    if (applied) intake_.run([&] { applied = engine_.apply(blueprint); });
    TRY(applied);
    TRY(sources_.apply(blueprint.sources));
    listening_ = blueprint.sources;
    return {};
  }

  CommonArguments arguments_;
  Blueprint running_;
  std::vector<SourcePlan> listening_;
  Metrics metrics_;
  Engine engine_;
  Intake intake_;
  Sources sources_;
};

// Blocked in every thread, they wait until the main one asks for them.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// The usual soft limit of 1,024 is for programs that use select().
void allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Result<void> run_command(const CommonArguments& arguments, bool dry_run) {
  const sigset_t signals = block_signals();
  Blueprint blueprint = TRY(read_blueprint(arguments, SourceUse::read));
  if (blueprint.sources.empty()) {
    log::warn("{} has no <source>, so nothing will be received", arguments.config_file);
  }
  if (dry_run) {
    log::info("{} is valid", arguments.config_file);
    return {};
  }

  allow_all_descriptors();
  Daemon daemon(arguments);
  if (Result<void> started = daemon.apply(std::move(blueprint)); !started) {
    std::ignore = daemon.stop({});
    return started;
  }
  log::info("gcsink {} is running", version());
  for (int number = 0; sigwait(&signals, &number) == 0 && number != SIGTERM && number != SIGINT;) {
    number == SIGUSR1 ? daemon.flush() : daemon.reload();
  }
  log::info("stopping");
  const std::size_t remaining = TRY(daemon.stop(Patience::for_shutdown()));
  log::info(
      "stopped{}",
      remaining == 0 ? "" : fmt::format("; the next start uploads {}", plural(remaining, "chunk")));
  return {};
}

}  // namespace gcsink
