#include <lzma.h>

#include <new>

#include "compress/transform.h"
#include "core/units.h"

namespace gcsink {
namespace {

constexpr std::uint64_t xz_decoder_memory_limit = 256 * mib;  // `xz -9` needs 65 MiB.

class XzCoder final : public Transform {
 public:
  XzCoder() { started(lzma_stream_decoder(&stream_, xz_decoder_memory_limit, LZMA_CONCATENATED)); }
  explicit XzCoder(int preset) : encodes_(true) {
    started(lzma_easy_encoder(&stream_, preset, LZMA_CHECK_CRC64));
  }
  ~XzCoder() override { lzma_end(&stream_); }

  Result<Step> step(std::string_view input, std::span<char> output) override {
    if (!encodes_ && input.empty() && stream_.total_in == 0) return Step{.complete = true};
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream_.avail_out = output.size();
    const lzma_ret status = lzma_code(&stream_, input.empty() ? LZMA_FINISH : LZMA_RUN);
    if (status == LZMA_OK || status == LZMA_STREAM_END) {
      return Step{input.size() - stream_.avail_in, output.size() - stream_.avail_out,
                  status == LZMA_STREAM_END};
    }
    if (encodes_) {
      return fail(ErrorKind::io, "cannot compress with xz: error {}", std::to_underlying(status));
    }
    if (status == LZMA_MEMLIMIT_ERROR) {
      return fail(ErrorKind::too_large, "the xz data needs more than {} MiB of memory to decode",
                  xz_decoder_memory_limit / mib);
    }
    return fail(ErrorKind::damaged, "bad xz data");
  }

 private:
  static void started(lzma_ret status) {
    if (status != LZMA_OK) throw std::bad_alloc();
  }

  lzma_stream stream_{};
  bool encodes_ = false;
};

}  // namespace

std::unique_ptr<Transform> xz_encoder(int preset) { return std::make_unique<XzCoder>(preset); }

std::unique_ptr<Transform> xz_decoder() { return std::make_unique<XzCoder>(); }

}  // namespace gcsink
