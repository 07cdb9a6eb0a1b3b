#include "input/forward_connection.h"

#include <algorithm>

namespace gcsink {
namespace {

// How much a connection holds, beside a delivery, before it stops reading.
constexpr std::size_t read_ahead = 2 * mib;
// How much it reads before the others get their turn.
constexpr std::size_t bytes_per_turn = 512 * kib;
// A sender is chatty if it sends less than this at a time, more often than this.
constexpr std::size_t chatty_size = 32 * kib;
constexpr Duration chatty_interval = 20ms;
// While draining: how long a busy sender may pause, how long it may go on, and when to give up
// on a buffer that fails or a sender that takes no replies.
constexpr Duration drain_pause = 50ms;
constexpr Duration drain_reading = 1s;
constexpr Duration drain_patience = 2s;

}  // namespace

ForwardConnection::ForwardConnection(Accepted accepted)
    : Connection(std::move(accepted)),
      session_(*source().options, network().json, sender().host()) {}

bool ForwardConnection::has_work() const { return delivery_ || session_.has_messages(); }

void ForwardConnection::advance(Cue cue) {
  if (cue == Cue::readable || cue == Cue::writable || cue == Cue::rest || is_draining()) {
    is_readable_ = true;
  }
  if (is_draining() && !owed_) owed_ = channel().unread();
  read();
  if (is_draining()) continue_draining();
  submit_if_due(cue);
  write_replies();
  account();
  if (!input_ended_ || has_work()) return;
  if (!session_.replies().empty() && time_draining() < drain_patience) return;
  if (session_.is_mid_message()) {
    source().note_refusal(sender(), "the connection ended in the middle of a message");
  }
  close();
}

void ForwardConnection::read() {
  is_blocked_ = false;
  for (std::size_t total = 0; is_readable_ && !input_ended_ && may_read();) {
    if (total >= bytes_per_turn) return await(Cue::turn);
    const auto [count, state] = channel().read(session_.space());
    total += count;
    note_received(count);
    if (owed_) *owed_ -= std::min(*owed_, count);
    if (const auto framed = session_.received(count); !framed) {
      source().note_refusal(sender(), framed.error().message);
      input_ended_ = true;
    }
    account();
    if (session_.has_messages()) note_message();
    if (!session_.wants_ack() && session_.has_messages()) network().note_lingering(count);
    is_acknowledged_ = is_acknowledged_ || session_.wants_ack();
    if (state == Channel::State::ended ||
        (source().options->forward.deny_keepalive && session_.has_messages())) {
      input_ended_ = true;
    }
    if (state != Channel::State::ready && !input_ended_) await_input(state, total);
    if (count > 0) last_heard_ = now();
  }
}

bool ForwardConnection::may_read() {
  if (session_.replies().size() >= read_ahead) return false;
  if (!has_work()) return secure_memory();
  is_blocked_ =
      stage_ == Stage::held || session_.memory() >= read_ahead || !share().may_read_ahead();
  return !is_blocked_;
}

void ForwardConnection::await_input(Channel::State state, std::size_t bytes_read) {
  is_readable_ = false;
  // Waking for each of Docker's lines would cost far more than storing it.
  const bool is_chatty = bytes_read > 0 && bytes_read < chatty_size && !is_acknowledged_ &&
                         session_.has_messages() && !session_.is_mid_message() &&
                         now() - last_heard_ < chatty_interval;
  if (is_chatty) {
    await(Cue::rest);
  } else {
    await(state);
  }
}

void ForwardConnection::continue_draining() {
  await(Cue::drain);
  // More may be on its way from a sender that was held back until just now.
  const bool is_quiet = !is_readable_ && now() - last_heard_ > drain_pause;
  const bool is_late = time_draining() > drain_reading && (*owed_ == 0 || !is_readable_);
  const bool is_stuck = time_draining() > drain_patience && !has_work() && !awaits(Cue::turn);
  if (is_quiet || is_late || is_stuck) input_ended_ = true;
}

void ForwardConnection::submit_if_due(Cue cue) {
  if (stage_ == Stage::held && (cue == Cue::retry || cue == Cue::drain)) submit();
  if (!session_.has_messages()) return;
  has_lingered_ = has_lingered_ || cue == Cue::linger;
  if (!has_lingered_ && !session_.wants_ack() && !is_blocked_ && !input_ended_) {
    return await(Cue::linger);
  }
  if (stage_ != Stage::idle) return;
  const auto& warn_limit = source().options->forward.chunk_size_warn_limit;
  if (warn_limit && session_.largest_message() > *warn_limit) {
    source().odd_events.warn("a message of {} bytes from {} is larger than chunk_size_warn_limit",
                             session_.largest_message(), sender());
  }
  delivery_ = session_.take();
  has_lingered_ = false;
  submission_ = {.delivery = delivery_.get(), .label = source().label};
  submit();
  if (is_blocked_) await(Cue::turn);
}

void ForwardConnection::submit() {
  stage_ = Stage::submitted;
  submission_.skips_admission = is_draining();
  // It cannot close before settle(), so `this` stays valid.
  network().intake.submit(submission_, [this](const Receipt& receipt) {
    network().loop.post([this, receipt] { settle(receipt); });
  });
}

void ForwardConnection::settle(const Receipt& receipt) {
  using enum Receipt::Obstacle;
  const auto keep_alive = shared_from_this();
  source().note_receipt(sender(), receipt);
  session_.acknowledge(*delivery_, submission_.first, receipt.next);
  submission_.first = receipt.next;
  submission_.goes_alone = receipt.obstacle == failure;
  const bool gives_up = receipt.obstacle == failure && time_draining() > drain_patience;
  if (gives_up) {
    log::error("stopping without the unacknowledged input from {}: {}", sender(),
               receipt.error->message);
  }
  if (gives_up || receipt.obstacle == malformed) {
    input_ended_ = true;
    session_.discard();
  } else if (receipt.next < delivery_->size()) {
    stage_ = Stage::held;
    if (receipt.obstacle == none) submit();
    if (stage_ == Stage::held) await(Cue::retry);
    return advance(Cue::turn);
  }
  delivery_.reset();
  stage_ = Stage::idle;
  restart_stall_clock();
  account();
  // Those that have waited for memory come before this one's next message.
  network().memory.strike();
  if (!is_closed()) advance(Cue::turn);
}

void ForwardConnection::write_replies() {
  Bytes& replies = session_.replies();
  if (awaits(Cue::writable)) return;
  std::size_t written = 0;
  while (written < replies.size()) {
    const auto [count, state] = channel().write(replies.view().substr(written));
    // A sender that has gone needs no replies, but what it sent is still stored.
    written = state == Channel::State::ended ? replies.size() : written + count;
    await(state);
    if (state != Channel::State::ready) break;
  }
  replies.erase_front(written);
  if (replies.empty()) replies.clear_and_trim(kib);
}

void ForwardConnection::account() {
  share().hold(session_.memory() + (delivery_ ? delivery_->memory() : 0));
}

}  // namespace gcsink
