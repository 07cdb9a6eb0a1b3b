#include "core/interruption.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace gcsink::interruption {
namespace {

std::atomic<int> wakeup = -1;  // Any thread may get the signal, so this wakes the one that waits.
std::atomic<bool> is_interrupted = false;

void note_signal(int /*number*/) {
  is_interrupted = true;
  ::eventfd_write(wakeup, 1);
}

}  // namespace

Result<void> watch() {
  wakeup = ::eventfd(0, EFD_CLOEXEC);
  if (wakeup < 0) return fail_errno("cannot watch for signals");
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  return {};
}

Result<void> check() {
  if (is_interrupted) return fail(ErrorKind::io, "interrupted by a signal");
  return {};
}

Result<void> wait_for_input(int descriptor) {
  std::array<pollfd, 2> awaited{{{descriptor, POLLIN}, {wakeup, POLLIN}}};
  if (TEMP_FAILURE_RETRY(::poll(awaited.data(), awaited.size(), -1)) < 0) {
    return fail_errno("cannot wait for input");
  }
  return check();
}

}  // namespace gcsink::interruption
