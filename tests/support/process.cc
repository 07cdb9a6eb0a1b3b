#include "support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "core/stream.h"
#include "core/units.h"

namespace gcsink::test {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::map<std::string, std::string> all = added;
  all.emplace("GCE_METADATA_ROOT", "127.0.0.1:1");
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name.contains("GOOGLE") || name.contains("CLOUD") || name.starts_with("STORAGE_")) continue;
    all.emplace(name, text.substr(name.size() + 1));
  }
  std::vector<std::string> entries;
  entries.reserve(all.size());
  for (const auto& [name, value] : all) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

bool eventually(const std::function<bool()>& condition, Duration timeout) {
  const auto limit = std::chrono::steady_clock::now() + timeout;
  for (Duration pause = 1ms; !condition(); pause = std::min<Duration>(2 * pause, 50ms)) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

Process::Process(const Command& command) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> word_pointers = pointers_to(words);
  const std::vector<char*> environment_pointers = pointers_to(environment);
  const std::vector<std::string> streams{files_.write("input", command.input),
                                         files_.write("output", ""), files_.write("log", "")};
  id_ = ::fork();
  if (id_ < 0) throw std::runtime_error("cannot fork");
  if (id_ > 0) return;

  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::setpgid(0, 0);
  for (int i = 0; i < 3; ++i) ::dup2(::open(streams[i].c_str(), O_RDWR | O_APPEND), i);
  for (int inherited = 3; inherited < 1024; ++inherited) ::close(inherited);
  if (command.directory.empty() || ::chdir(command.directory.c_str()) == 0) {
    ::execvpe(word_pointers[0], word_pointers.data(), environment_pointers.data());
  }
  ::_exit(127);
}

Process::~Process() {
  if (status_) return;
  ::kill(-id_, SIGKILL);
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (!status_) ::kill(id_, number);
}

std::optional<int> Process::wait(Duration timeout) {
  int status = 0;
  if (!status_ && eventually([&] { return ::waitpid(id_, &status, WNOHANG) == id_; }, timeout)) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

std::optional<int> Process::stop(Duration timeout) {
  signal(SIGTERM);
  return wait(timeout);
}

bool Process::await_log(std::string_view text, int times) {
  const auto is_logged = [&] {
    const std::string all = log();
    std::size_t position = all.find(text);
    for (int seen = 1; seen < times && position != std::string::npos; ++seen) {
      position = all.find(text, position + 1);
    }
    return position != std::string::npos;
  };
  eventually([&] { return is_logged() || wait(0s); });
  return is_logged();
}

std::uint64_t Process::peak_memory() const {
  const std::string status = read_file(fmt::format("/proc/{}/status", id_), mib).value();
  return std::stoull(status.substr(status.find("VmHWM:") + sizeof "VmHWM")) * kib;
}

void Process::limit(int resource, std::uint64_t value) const {
  const auto which = static_cast<__rlimit_resource>(resource);
  rlimit limits{};
  ::prlimit(id_, which, nullptr, &limits);
  limits.rlim_cur = value;
  if (::prlimit(id_, which, &limits, nullptr) != 0) throw std::runtime_error("cannot set a limit");
}

}  // namespace gcsink::test
