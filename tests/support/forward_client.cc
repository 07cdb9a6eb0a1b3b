#include "support/forward_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <stdexcept>

#include "compress/codec.h"
#include "core/digest.h"
#include "event/msgpack.h"

namespace gcsink::test {
namespace {

void write_time_and_record(const ForwardEntry& entry, MsgpackWriter& writer) {
  if (entry.nanoseconds) {
    writer.event_time(static_cast<std::uint32_t>(entry.seconds), *entry.nanoseconds);
  } else {
    writer.integer(entry.seconds);
  }
  writer.raw(entry.record);
}

void write_message_options(std::string_view chunk, bool is_gzip, MsgpackWriter& writer) {
  writer.map((chunk.empty() ? 0 : 1) + (is_gzip ? 1 : 0));
  if (!chunk.empty()) {
    writer.string("chunk");
    writer.string(chunk);
  }
  if (is_gzip) {
    writer.string("compressed");
    writer.string("gzip");
  }
}

template <typename Name>
Descriptor connected_socket(int family, const Name& name) {
  Descriptor socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0) {
    throw std::runtime_error(fail_errno("cannot connect").error().message);
  }
  return socket;
}

}  // namespace

std::string forward_message(ForwardMode mode, std::string_view tag,
                            const std::vector<ForwardEntry>& entries, std::string_view chunk) {
  Bytes out;
  MsgpackWriter writer(out);
  if (mode == ForwardMode::message) {
    for (const ForwardEntry& entry : entries) {
      writer.array(4);
      writer.string(tag);
      write_time_and_record(entry, writer);
      write_message_options(&entry == &entries.back() ? chunk : "", false, writer);
    }
    return std::string(out.view());
  }
  Bytes body;
  MsgpackWriter body_writer(body);
  for (const ForwardEntry& entry : entries) {
    body_writer.array(2);
    write_time_and_record(entry, body_writer);
  }
  writer.array(3);
  writer.string(tag);
  if (mode == ForwardMode::forward) {
    writer.array(entries.size());
    writer.raw(body.view());
  } else if (mode == ForwardMode::packed) {
    writer.string(body.view());
  } else {
    Bytes compressed;
    append_gzip_member(body.view(), compressed);
    writer.binary(compressed.view());
  }
  write_message_options(chunk, mode == ForwardMode::gzip, writer);
  return std::string(out.view());
}

ForwardClient::ForwardClient(int port) {
  const sockaddr_in name{.sin_family = AF_INET,
                         .sin_port = htons(static_cast<std::uint16_t>(port)),
                         .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socket_ = connected_socket(AF_INET, name);
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

ForwardClient::ForwardClient(const std::string& socket_path) {
  sockaddr_un name{.sun_family = AF_UNIX};
  socket_path.copy(name.sun_path, sizeof name.sun_path - 1);
  socket_ = connected_socket(AF_UNIX, name);
}

bool ForwardClient::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

std::optional<std::string> ForwardClient::receive(Duration timeout) {
  do {
    if (const auto value = MsgpackReader(received_).checked_value(deepest_nesting)) {
      std::string whole(*value);
      received_.erase(0, whole.size());
      return whole;
    }
  } while (read_more(timeout));
  return std::nullopt;
}

std::optional<std::string> ForwardClient::await_ack(Duration timeout) {
  const std::optional<std::string> reply = receive(timeout);
  const auto chunk = reply ? find_in_map(*reply, "ack") : std::nullopt;
  if (!chunk) return std::nullopt;
  return std::string(MsgpackReader(*chunk).next().bytes);
}

bool ForwardClient::deliver(ForwardMode mode, std::string_view tag,
                            const std::vector<ForwardEntry>& entries) {
  const std::string chunk = to_base64(random_bytes(16));
  return send(forward_message(mode, tag, entries, chunk)) && await_ack() == chunk;
}

void ForwardClient::half_close() { shutdown(socket_.get(), SHUT_WR); }

bool ForwardClient::await_close(Duration timeout) {
  while (read_more(timeout)) {
  }
  return closed_;
}

bool ForwardClient::read_more(Duration timeout) {
  pollfd request{.fd = socket_.get(), .events = POLLIN};
  int ready = 0;
  while ((ready = poll(&request, 1, static_cast<int>(timeout / 1ms))) < 0 && errno == EINTR) {
  }
  if (ready <= 0) return false;
  std::array<char, 4096> piece{};
  const ssize_t count = recv(socket_.get(), piece.data(), piece.size(), 0);
  closed_ = count <= 0;
  if (!closed_) received_.append(piece.data(), count);
  return !closed_;
}

}  // namespace gcsink::test
