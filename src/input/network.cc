#include "input/network.h"

#include <sys/resource.h>

#include <algorithm>

#include "input/connection.h"

namespace gcsink {
namespace {

constexpr std::size_t ample_lingering = 2 * mib;
// Each source may have these whatever the others do, so health checks are always answered.
constexpr std::size_t guaranteed_connections = 4;

// What the limit of open files leaves after buffers, uploads and listeners have had their part.
std::size_t descriptors_for_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t reserved = std::min<rlim_t>(256, 32 + limit.rlim_cur / 2);
  return limit.rlim_cur - std::min(reserved, limit.rlim_cur);
}

}  // namespace

void Network::add(const std::shared_ptr<Connection>& connection) {
  connection->id = ++last_id_;
  connections_.emplace(connection->id, connection);
  ++connection->source().connections;
  ++connection->source().probe->connections;
}

void Network::remove(Connection& connection) {
  --connection.source().connections;
  --connection.source().probe->connections;
  if (connection.is_draining() && --draining_ == 0) loop.post(std::exchange(drained_, {}));
  connections_.erase(connection.id);
}

bool Network::make_room_for_connection(const Source& source) {
  const bool source_is_full = source.connections >= source.options->limits.connection_limit;
  if (!source_is_full && (source.connections < guaranteed_connections ||
                          connections_.size() < descriptors_for_connections())) {
    return true;
  }
  const auto silent = std::ranges::find_if(connections_, [&](const auto& entry) {
    return (!source_is_full || &entry.second->source() == &source) && entry.second->is_expendable();
  });
  if (silent == connections_.end()) return false;
  const std::shared_ptr<Connection> connection = silent->second;
  connection->expel("it has sent no message, and its place is needed for another connection");
  return true;
}

void Network::note_memory_pressure() {
  if (std::exchange(patrol_is_due_, true)) return;
  patrol_.start(250ms, [this] {
    patrol_is_due_ = false;
    for (const auto& connection : snapshot()) {
      if (!connection->is_stalled()) continue;
      connection->expel("it has stalled, and others need its part of receive_memory_limit");
    }
    memory.strike();
  });
}

void Network::note_lingering(std::size_t bytes) {
  lingering_bytes_ += bytes;
  if (lingering_bytes_ < ample_lingering) return;
  lingering_bytes_ = 0;
  loop.post([this] { linger.strike(); });
}

void Network::drain(std::span<const Source* const> sources, EventLoop::Task done) {
  auto leaving = snapshot();
  std::erase_if(leaving, [&](const auto& connection) {
    return !std::ranges::contains(sources, &connection->source());
  });
  if (leaving.empty()) return done();
  draining_ = leaving.size();
  drained_ = std::move(done);
  for (const auto& connection : leaving) connection->drain();
}

std::vector<std::shared_ptr<Connection>> Network::snapshot() const {
  std::vector<std::shared_ptr<Connection>> all;
  all.reserve(connections_.size());
  for (const auto& [id, connection] : connections_) all.push_back(connection);
  return all;
}

}  // namespace gcsink
