#pragma once

#include <map>
#include <string>
#include <vector>

namespace gcsink::test {

// What was sent, and so what the bucket must and may hold.
class Ledger {
 public:
  struct Entry {
    int number;
    std::string tag;
    std::string record;  // MessagePack.
  };

  Entry issue(const std::string& tag, std::size_t padding);
  void acknowledge(const Entry& entry) { lines_.at(entry.number).is_acknowledged = true; }
  [[nodiscard]] std::size_t acknowledged() const;

  // The first promise that `objects` break, or nothing. Each of `outputs` adds its own name
  // to a record, as "by". An event that was never acknowledged may be missing.
  [[nodiscard]] std::string audit(const std::map<std::string, std::string>& objects,
                                  const std::vector<std::string>& outputs) const;

 private:
  struct Line {
    std::string tag;
    bool is_acknowledged = false;
  };

  std::vector<Line> lines_;
  std::map<std::string, int, std::less<>> number_by_text_;
};

}  // namespace gcsink::test
