#include "source/tail/position.h"

#include <algorithm>

#include "core/digest.h"
#include "core/units.h"

namespace gcsink {
namespace {

// Going back over lost bytes repeats at most so many times as much.
constexpr std::uint64_t mark_spacing = 3;
constexpr std::uint64_t longest_unfinished_line = 256 * kib;

}  // namespace

Mark Mark::after(std::string_view before, std::uint64_t offset) {
  return {offset, crc32c(before.substr(before.size() - std::min(before.size(), checked_bytes)))};
}

Result<Mark> Mark::in(const LogFile& file, std::uint64_t offset) {
  const std::uint64_t count = std::min(offset, checked_bytes);
  Bytes before;
  TRY(file.read(offset - count, count, before));
  if (before.size() < count) return fail(ErrorKind::not_found, "the file has become shorter");
  return after(before.view(), offset);
}

Result<bool> Mark::fits(const LogFile& file) const {
  const Result<Mark> found = in(file, offset);
  if (failed_with(found, ErrorKind::not_found)) return false;
  return TRY(found).checksum == checksum;
}

Result<Position> Position::at_end_of(const LogFile& file, std::string_view line_feed) {
  const std::uint64_t size = TRY(file.status()).size;
  const std::uint64_t from = size - std::min(size, longest_unfinished_line);
  Bytes end;
  TRY(file.read(from, size - from, end));
  const std::size_t found = end.view().rfind(line_feed);
  if (found == std::string_view::npos) return at(file, from == 0 ? 0 : size);
  return at(file, from + found + line_feed.size());
}

Result<Position> Position::at(const LogFile& file, std::uint64_t offset) {
  Position position{.known_size = offset};
  position.advance(TRY(Mark::in(file, std::min(offset, Mark::checked_bytes))));
  position.advance(TRY(Mark::in(file, offset)));
  return position;
}

void Position::advance(Mark mark) {
  if (mark.offset <= offset()) return;
  marks.push_back(mark);
  for (std::size_t i = 1; i + 1 < marks.size();) {
    const std::uint64_t gap = marks[i + 1].offset - marks[i - 1].offset;
    if (gap <= mark_spacing * (mark.offset - marks[i + 1].offset)) {
      marks.erase(marks.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
}

Result<bool> Position::fits(const LogFile& file) const {
  return marks.empty() || (TRY(marks.back().fits(file)) && TRY(marks.front().fits(file)));
}

Result<Position> Position::part_that_fits(const LogFile& file) const {
  Position part;
  for (const Mark& mark : marks) {
    if (!TRY(mark.fits(file))) break;
    part.marks.push_back(mark);
  }
  return part;
}

}  // namespace gcsink
