#include "output/gcs/senders.h"

#include <algorithm>

namespace gcsink {

Senders::Running::Running(std::shared_ptr<ChunkSender> chosen, int count)
    : sender(std::move(chosen)) {
  if (count > 0) std::thread([own = sender] { own->watch_for_recovery(); }).detach();
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([own = sender] {
      while (own->queue().wait_for_work()) own->deliver_next();
    });
  }
}

Senders::Running::~Running() {
  sender->release();
  const bool is_idle = sender->queue().is_idle();
  for (std::thread& thread : threads) is_idle ? thread.join() : thread.detach();
}

void Senders::add(std::shared_ptr<ChunkSender> sender, int threads) {
  if (!empty() && !current().queue().is_hurried()) {
    UploadQueue& last = current().queue();
    last.close();
    last.note_progress();
    for (const ChunkPtr& chunk : last.remove_all(false)) sender->accept(chunk);
  }
  running_.push_back(std::make_unique<Running>(std::move(sender), threads));
}

bool Senders::retire_earlier() {
  for (auto each = running_.begin(); each + 1 != running_.end();) {
    const UploadQueue& queue = (*each)->sender->queue();
    if (!queue.is_idle() && !queue.has_exhausted(Patience::for_shutdown())) {
      ++each;
      continue;
    }
    for (const ChunkPtr& chunk : (*each)->sender->release()) current().accept(chunk);
    each = running_.erase(each);
  }
  return running_.size() > 1;
}

bool Senders::drop_oldest() {
  return std::ranges::any_of(running_,
                             [](const auto& each) { return each->sender->drop_oldest(); });
}

Senders::Pause Senders::pause() {
  Pause locks;
  for (const auto& each : running_) locks.push_back(each->sender->pause());
  return locks;
}

void Senders::finish(Patience patience, const std::function<bool()>& is_interrupted) {
  for (; !empty(); running_.erase(running_.begin())) {
    const Running& oldest = *running_.front();
    UploadQueue& queue = oldest.sender->queue();
    if (!oldest.threads.empty()) {
      queue.wait_until([&] { return queue.is_idle() || is_interrupted(); }, patience);
    }
    const std::vector<ChunkPtr> left = oldest.sender->release();
    if (running_.size() == 1) continue;
    for (const ChunkPtr& chunk : left) current().accept(chunk);
  }
}

}  // namespace gcsink
