#pragma once

#include <memory>

#include "input/connection.h"
#include "input/forward_session.h"

namespace gcsink {

// Moves a sender's messages to the Intake, one delivery at a time, and the replies back.
// It closes only when every whole message that it has read is stored.
class ForwardConnection final : public Connection {
 public:
  explicit ForwardConnection(Accepted accepted);

 private:
  enum class Stage { idle, submitted, held };

  void advance(Cue cue) override;
  [[nodiscard]] bool has_work() const override;

  void read();
  bool may_read();
  void await_input(Channel::State state, std::size_t bytes_read);
  void continue_draining();
  void submit_if_due(Cue cue);
  void submit();
  void settle(const Receipt& receipt);
  void write_replies();
  void account();

  ForwardSession session_;
  std::unique_ptr<ForwardDelivery> delivery_;
  Submission submission_;
  Stage stage_ = Stage::idle;
  bool is_readable_ = true;
  bool input_ended_ = false;
  bool is_blocked_ = false;    // It cannot read on until its messages are stored.
  bool has_lingered_ = false;  // Its messages have waited long enough for company.
  bool is_acknowledged_ = false;
  Instant last_heard_;
  // While draining: what had arrived when that began, and is still to be read.
  std::optional<std::size_t> owed_;
};

}  // namespace gcsink
