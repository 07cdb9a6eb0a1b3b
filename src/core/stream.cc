#include "core/stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/descriptor.h"
#include "core/units.h"

namespace gcsink {

Result<std::string_view> DescriptorReader::next() {
  constexpr std::size_t piece_size = 256 * kib;
  char* piece = piece_.spare(piece_size);
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, piece, piece_size));
  if (count < 0) return fail_errno("cannot read " + name_);
  return std::string_view(piece, count);
}

Writer descriptor_writer(int descriptor, std::string name) {
  return [descriptor, name = std::move(name)](std::string_view bytes) -> Result<void> {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
      if (count < 0) return fail_errno("cannot write to " + name);
      bytes.remove_prefix(count);
    }
    return {};
  };
}

Result<void> copy_stream(Reader& from, const Writer& to) {
  while (true) {
    const std::string_view piece = TRY(from.next());
    if (piece.empty()) return {};
    TRY(to(piece));
  }
}

Result<Bytes> read_all(Reader& reader, std::size_t limit) {
  Bytes all;
  TRY(copy_stream(reader, [&](std::string_view piece) -> Result<void> {
    if (piece.size() > limit - all.size()) {
      return fail(ErrorKind::too_large, "larger than the limit of {} bytes", limit);
    }
    all.append(piece);
    return {};
  }));
  return all;
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot read " + path);
  DescriptorReader reader(file.get(), path);
  const auto all = read_all(reader, limit);
  if (failed_with(all, ErrorKind::too_large)) {
    return fail(ErrorKind::too_large, "{} is {}", path, all.error().message);
  }
  return all.transform([](const Bytes& bytes) { return std::string(bytes.view()); });
}

}  // namespace gcsink
