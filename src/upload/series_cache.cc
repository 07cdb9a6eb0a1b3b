#include "upload/series_cache.h"

namespace gcsink {
namespace {

// About 20 MB each, at the most.
constexpr std::size_t most_series = 10'000;
constexpr std::size_t most_remembered_objects = 200'000;

}  // namespace

std::shared_ptr<Series> SeriesCache::series_of(const ChunkInfo& chunk) {
  std::string first_name = names_.render(chunk);
  const std::lock_guard lock(mutex_);
  if (const auto found = by_first_name_.find(first_name); found != by_first_name_.end()) {
    recent_first_.splice(recent_first_.begin(), recent_first_, found->second);
  } else {
    recent_first_.push_front({std::move(first_name), std::make_shared<Series>(names_, chunk)});
    by_first_name_[recent_first_.front().first_name] = recent_first_.begin();
  }
  Entry& entry = recent_first_.front();
  weight_ -= entry.weight;
  weight_ += entry.weight = entry.series->weight();

  while (recent_first_.size() > (weight_ > most_remembered_objects ? 1 : most_series)) {
    weight_ -= recent_first_.back().weight;
    by_first_name_.erase(recent_first_.back().first_name);
    recent_first_.pop_back();
  }
  return entry.series;
}

}  // namespace gcsink
