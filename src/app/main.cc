#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <functional>

#include "app/commands.h"
#include "core/host.h"
#include "observe/log.h"

namespace gcsink {
namespace {

constexpr auto usage_examples = R"(Examples:
  gcsink -c fluent.conf                  Receive and archive logs
  gcsink -c fluent.conf --local out      The same into out/<bucket>/, with no account
  gcsink -c fluent.conf --dry-run        Only check the file
  gcsink drain -c fluent.conf            Upload what a stopped daemon left

Signals: TERM and INT stop, USR1 flushes everything, HUP and USR2 reload.)";

// The command line, and the command that it chooses.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", fmt::format("gcsink {}", version()));
    app_.add_option("-c,--config", common_.config_file, "The configuration, in Fluentd's syntax")
        ->option_text("FILE");
    app_.add_option("--local", common_.local_folder, "Let DIR/<bucket>/ stand for each bucket")
        ->option_text("DIR");
    app_.add_flag("--dry-run", dry_run_, "Check the configuration and do nothing else");
    app_.fallthrough()->require_subcommand(0, 1);
    declare_commands();
    app_.footer(usage_examples);
  }

  int run(int argc, char** argv) {
    CLI11_PARSE(app_, argc, argv);
    const Result<void> result = chosen_();
    if (!result) log::error("{}", result.error().message);
    return result ? 0 : 1;
  }

 private:
  using Command = std::function<Result<void>()>;

  void declare_commands() {
    chosen_ = configured([this] { return run_command(common_, dry_run_); });
    add("run", "Receive and archive logs (the default)", chosen_);

    add("drain", "Upload all that the buffers hold; exit 0 only if they end up empty",
        configured([this] { return drain_command(common_, patience_seconds_); }))
        ->add_option("--patience", patience_seconds_, "Give up after so many seconds of failures")
        ->check(CLI::Range(0, 1'000'000))
        ->capture_default_str();

    add("options", "Print the reference of all configuration options", options_command);
  }

  CLI::App* add(const std::string& name, const std::string& summary, const Command& command) {
    return app_.add_subcommand(name, summary)->callback([this, command] { chosen_ = command; });
  }

  // For a command that needs -c, and that --dry-run replaces.
  Command configured(const Command& command) {
    return [this, command]() -> Result<void> {
      if (common_.config_file.empty()) {
        return fail(ErrorKind::invalid, "name a configuration with -c FILE; --help has examples");
      }
      return dry_run_ ? run_command(common_, true) : command();
    };
  }

  CLI::App app_{"Archives log events in Google Cloud Storage.", "gcsink"};
  Command chosen_;
  CommonArguments common_;
  bool dry_run_ = false;
  double patience_seconds_ = 10;
};

}  // namespace
}  // namespace gcsink

int main(int argc, char** argv) {
  // A closed socket or a file-size limit is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const int status = gcsink::CommandLine().run(argc, argv);
  // A stalled upload may still be inside libraries that static destructors would tear down.
  std::fflush(nullptr);
  ::_exit(status);
}
