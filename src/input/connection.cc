#include "input/connection.h"

#include "input/tls_context.h"

namespace gcsink {
namespace {

// A sender has stalled if it takes longer than this to send so much.
constexpr Duration stall_time = 3s;
constexpr std::size_t least_progress = 32 * kib;
// How long a new connection has for its first message, while others wait for its place.
constexpr Duration first_message_grace = 2s;

}  // namespace

Connection::Connection(Accepted accepted)
    : network_(accepted.network),
      source_(std::move(accepted.source)),
      sender_(accepted.sender),
      channel_(std::in_place, std::move(accepted.socket),
               source_->options->tls ? source_->options->tls->current() : nullptr),
      watch_(std::in_place, network_.loop, channel_->descriptor()),
      share_(network_.budget) {}

void Connection::start() {
  network_.add(shared_from_this());
  advance(Cue::readable);
}

void Connection::drain() {
  draining_since_ = now();
  advance(Cue::drain);
}

void Connection::expel(std::string_view cause) {
  source_->note_refusal(sender_, cause);
  close();
}

bool Connection::is_expendable() const {
  if (has_sent_message_ || has_work() || awaits(Cue::memory)) return false;
  return now() - progressed_ > first_message_grace;
}

bool Connection::is_stalled() const {
  if (has_work() || awaits(Cue::memory)) return false;
  return share_.exceeds_allowance() && now() - progressed_ > stall_time;
}

void Connection::await(Cue cue) {
  if (awaits(cue)) return;
  awaited_.set(static_cast<std::size_t>(cue));
  EventLoop::Task task = [weak = weak_from_this(), cue] {
    const auto self = weak.lock();
    if (!self || self->is_closed()) return;
    self->awaited_.reset(static_cast<std::size_t>(cue));
    if (cue == Cue::memory) self->restart_stall_clock();
    self->advance(cue);
  };
  switch (cue) {
    case Cue::readable:
      return watch_->when_readable(std::move(task));
    case Cue::writable:
      return watch_->when_writable(std::move(task));
    case Cue::turn:
      return network_.loop.post(std::move(task));
    case Cue::linger:
      return network_.linger.join(std::move(task));
    case Cue::rest:
      if (!awaits(Cue::readable) && !awaits(Cue::writable)) watch_->mute();
      return network_.rest.join(std::move(task));
    case Cue::memory:
      return network_.memory.join(std::move(task));
    case Cue::retry:
    case Cue::drain:
      return network_.retry.join(std::move(task));
  }
}

void Connection::await(Channel::State state) {
  if (state == Channel::State::needs_readable) await(Cue::readable);
  if (state == Channel::State::needs_writable) await(Cue::writable);
}

bool Connection::secure_memory() {
  if (share_.may_grow()) return true;
  network_.note_memory_pressure();
  await(Cue::memory);
  return false;
}

void Connection::note_received(std::size_t bytes) {
  bytes_since_progress_ += bytes;
  if (bytes_since_progress_ >= least_progress) restart_stall_clock();
}

void Connection::restart_stall_clock() {
  progressed_ = now();
  bytes_since_progress_ = 0;
}

Duration Connection::time_draining() const {
  return draining_since_ ? std::chrono::ceil<Duration>(now() - *draining_since_) : Duration::zero();
}

void Connection::close() {
  if (!channel_->failure().empty()) source_->note_refusal(sender_, channel_->failure());
  channel_->finish_writing();
  watch_.reset();
  channel_.reset();
  share_.hold(0);
  network_.remove(*this);
}

}  // namespace gcsink
