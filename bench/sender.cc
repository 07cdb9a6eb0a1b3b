#include "bench/sender.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <deque>

namespace gcsink::bench {
namespace {

constexpr timeval socket_patience{.tv_sec = 120};

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

class Connection {
 public:
  explicit Connection(Descriptor socket) : socket_(std::move(socket)) {}

  Result<void> send(const Message& message) {
    for (std::string_view rest = message.bytes; !rest.empty();) {
      const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0) return fail_errno("cannot send a message");
      rest.remove_prefix(sent);
    }
    if (!message.reply.empty()) awaited_.push_back(message.reply);
    return {};
  }

  Result<void> await_replies(std::size_t still_in_flight) {
    for (; awaited_.size() > still_in_flight; awaited_.pop_front()) {
      std::string reply(awaited_.front().size(), '\0');
      if (::recv(socket_.get(), reply.data(), reply.size(), MSG_WAITALL) < 0) {
        return fail_errno("no acknowledgement came");
      }
      if (reply != awaited_.front()) return fail(ErrorKind::io, "a message was not acknowledged");
    }
    return {};
  }

 private:
  Descriptor socket_;
  std::deque<std::string_view> awaited_;
};

}  // namespace

Result<std::uint16_t> free_port() {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    return fail_errno("cannot find a free port");
  }
  return ntohs(address.sin_port);
}

Result<Descriptor> connect_to(std::uint16_t port) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(port);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno(fmt::format("cannot connect to 127.0.0.1:{}", port));
  }
  constexpr int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, direction, &socket_patience, sizeof socket_patience);
  }
  return socket;
}

Result<void> send_load(const Load& load, std::uint16_t port) {
  std::deque<Connection> connections;
  while (connections.size() < load.shape.connections) {
    connections.emplace_back(TRY(connect_to(port)));
  }
  for (std::size_t number = 0; number < load.messages.size(); ++number) {
    Connection& connection = connections[number % connections.size()];
    TRY(connection.await_replies(load.shape.in_flight - 1));
    TRY(connection.send(load.messages[number]));
  }
  for (Connection& connection : connections) TRY(connection.await_replies(0));
  return {};
}

}  // namespace gcsink::bench
