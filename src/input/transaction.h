#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "event/sink.h"
#include "input/batcher.h"
#include "input/delivery.h"

namespace gcsink {

// Stores the deliveries of many senders with one commit, so that a bad one harms no other.
class Transaction {
 public:
  using Done = std::function<void(const Receipt&)>;

  explicit Transaction(Pipeline& pipeline) : pipeline_(pipeline) {}

  // Whether `submission` may join, or must wait for the next transaction.
  [[nodiscard]] bool takes(const Submission& submission) const;
  void add(const Submission& submission, Done done);
  // Commits, gives every member its receipt, and is ready for new ones.
  void finish();

 private:
  struct Member {
    Submission submission;
    Done done;
    Receipt receipt;
  };

  bool append(Member& member, bool is_replay);
  bool stop_at_error(Member& member, std::size_t message, Error error);

  Pipeline& pipeline_;
  Batcher batcher_;
  std::vector<Member> members_;
  std::uint64_t bytes_ = 0;
  bool closed_ = false;
  // Of the member that is being appended: the message that opened the batch, and the totals
  // before the present message.
  std::size_t batch_start_ = 0;
  Batcher::Totals before_;
};

}  // namespace gcsink
