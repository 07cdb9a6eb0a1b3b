#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "core/descriptor.h"

namespace gcsink::test {

struct ForwardEntry {
  std::int64_t seconds = 0;
  std::string record;  // MessagePack; see packed().
  // With a value, the time is sent as an EventTime.
  std::optional<std::uint32_t> nanoseconds;
};

enum class ForwardMode { message, forward, packed, gzip };

// The bytes of one message; in `message` mode, of one for each entry. With a `chunk` id, it (or
// the last of them) asks for an acknowledgement.
std::string forward_message(ForwardMode mode, std::string_view tag,
                            const std::vector<ForwardEntry>& entries, std::string_view chunk = "");

// A plain blocking sender on loopback.
class ForwardClient {
 public:
  static constexpr Duration patience = 60s;

  // These throw if nothing listens there.
  explicit ForwardClient(int port);
  explicit ForwardClient(const std::string& socket_path);

  // False if the server has closed the connection.
  bool send(std::string_view bytes);
  // The next MessagePack value from the server, unless it closes or the time is up.
  std::optional<std::string> receive(Duration timeout = patience);
  // The chunk id of the next acknowledgement.
  std::optional<std::string> await_ack(Duration timeout = patience);
  // Sends the entries with a fresh chunk id, and says whether that id was acknowledged.
  bool deliver(ForwardMode mode, std::string_view tag, const std::vector<ForwardEntry>& entries);

  void half_close();
  // Reads until the server closes. False if the time is up first.
  bool await_close(Duration timeout = patience);

  // What has been read and not yet taken by receive().
  [[nodiscard]] const std::string& received() const { return received_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  bool read_more(Duration timeout);

  Descriptor socket_;
  std::string received_;
  bool closed_ = false;
};

}  // namespace gcsink::test
