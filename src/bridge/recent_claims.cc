#include "bridge/recent_claims.h"

namespace gcsink::bridge {

void RecentClaims::record(const ChunkId& chunk, NameClaim claim) {
  const std::lock_guard lock(mutex_);
  if (const auto earlier = by_chunk_.extract(chunk)) oldest_first_.erase(earlier.mapped());
  by_chunk_[chunk] = oldest_first_.emplace(oldest_first_.end(), chunk, std::move(claim));
  if (by_chunk_.size() > capacity) {
    by_chunk_.erase(oldest_first_.front().first);
    oldest_first_.pop_front();
  }
}

std::optional<NameClaim> RecentClaims::recall(const ChunkId& chunk) {
  const std::lock_guard lock(mutex_);
  const auto found = by_chunk_.find(chunk);
  if (found == by_chunk_.end()) return std::nullopt;
  oldest_first_.splice(oldest_first_.end(), oldest_first_, found->second);
  return found->second->second;
}

}  // namespace gcsink::bridge
