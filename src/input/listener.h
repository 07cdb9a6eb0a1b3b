#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/descriptor.h"
#include "input/connection.h"

namespace gcsink {

// A source's listening socket, and for Forward its UDP heartbeat. For the network thread only.
class Listener {
 public:
  using Greeter = std::function<std::shared_ptr<Connection>(Connection::Accepted)>;

  Listener(Network& network, std::shared_ptr<Source> source, Greeter greeter);

  // After close() it may open again, and then has the same port.
  [[nodiscard]] Result<void> open();
  // Accepts the connections that are waiting, and frees the address.
  void close();

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const Source& source() const { return *source_; }

 private:
  struct Socket {
    Socket(EventLoop& loop, Descriptor opened)
        : descriptor(std::move(opened)), watch(loop, descriptor.get()) {}
    Descriptor descriptor;
    EventLoop::Watch watch;
  };

  // False if one is waiting and cannot be taken now.
  bool accept_waiting(std::size_t most);
  void await_connections();
  void answer_heartbeats();

  Network& network_;
  std::shared_ptr<Source> source_;
  Greeter greeter_;
  Address address_;
  std::optional<Socket> stream_;
  std::optional<Socket> heartbeat_;
  EventLoop::Timer pause_;
  log::Throttle throttle_;
};

}  // namespace gcsink
