#include "bridge/chunk_text.h"

#include <cerrno>

#include "core/units.h"

namespace gcsink::bridge {
namespace {

// Leaves the file's position alone, which it shares with Fluentd.
class SharedFileReader final : public Reader {
 public:
  SharedFileReader(int file, std::uint64_t size) : file_(file), size_(size) {}

  Result<std::string_view> next() override {
    const std::size_t wanted = std::min(size_ - offset_, 256 * kib);
    if (wanted == 0) return std::string_view();
    char* piece = piece_.spare(wanted);
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pread(file_, piece, wanted, static_cast<off_t>(offset_)));
    if (count < 0) return fail_errno("cannot read the chunk's file");
    if (count == 0) return fail(ErrorKind::damaged, "the chunk's file shrank while it was read");
    offset_ += count;
    return std::string_view(piece, count);
  }

 private:
  int file_;
  std::uint64_t size_;
  std::uint64_t offset_ = 0;
  Bytes piece_;
};

}  // namespace

Result<ChunkText> receive_chunk_text(Call& call, const WriteRequest& request) {
  if (request.is_file) {
    const auto file = std::make_shared<Descriptor>(TRY(call.receive_file()));
    return [file, size = request.text_bytes] {
      return std::make_unique<SharedFileReader>(file->get(), size);
    };
  }
  const auto text = std::make_shared<Bytes>(TRY(call.receive_bytes(request.text_bytes)));
  return [text] { return std::make_unique<ViewReader>(text->view()); };
}

}  // namespace gcsink::bridge
