// The channel between the gem and its engine. lib/fluent/plugin/gcsink/call.rb is the other end.
//
// The channel is a Unix socket that carries nothing but descriptors, one new socket for each call,
// so that calls run side by side and either end sees at once when the other is gone. On that
// socket:
//
//   Fluentd   the request: four big-endian bytes of length, then a MessagePack map
//             with a write, the chunk: the descriptor of its file, or else its text
//   engine    the reply, a MessagePack map, and the end of the stream
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/bytes.h"
#include "core/descriptor.h"
#include "core/result.h"

namespace gcsink::bridge {

// One request and its reply, for one thread at a time.
class Call {
 public:
  // Waits for the next call and reads its request. Nothing if Fluentd has closed the channel.
  [[nodiscard]] static Result<std::optional<Call>> accept(int channel);

  // Empty if the caller gave up before it had sent a whole, well-formed one.
  [[nodiscard]] std::string_view request() const { return request_.view(); }

  [[nodiscard]] Result<Descriptor> receive_file();
  [[nodiscard]] Result<Bytes> receive_bytes(std::uint64_t count);

  // Neither says whether the caller was still listening: one that has left will ask again.
  void succeed(std::string_view value = {});
  void refuse(std::string_view message, bool is_permanent = false);

 private:
  explicit Call(Descriptor socket) : socket_(std::move(socket)) {}
  Result<Bytes> receive_request();
  void reply(std::string_view outcome, std::string_view text);

  Descriptor socket_;
  Bytes request_;
};

}  // namespace gcsink::bridge
