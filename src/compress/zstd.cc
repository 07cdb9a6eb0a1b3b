#include <zstd.h>

#include <new>

#include "compress/transform.h"

namespace gcsink {
namespace {

class ZstdEncoder final : public Transform {
 public:
  explicit ZstdEncoder(int level) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdEncoder() override { ZSTD_freeCCtx(context_); }

  Result<Step> step(std::string_view input, std::span<char> output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const std::size_t left =
        ZSTD_compressStream2(context_, &out, &in, input.empty() ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) {
      return fail(ErrorKind::io, "cannot compress with zstd: {}", ZSTD_getErrorName(left));
    }
    return Step{in.pos, out.pos, input.empty() && left == 0};
  }

 private:
  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

// The library refuses a frame that asks for a window of more than 128 MiB.
class ZstdDecoder final : public Transform {
 public:
  ZstdDecoder() {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

  Result<Step> step(std::string_view input, std::span<char> output) override {
    if (between_frames_ && input.empty()) return Step{.complete = true};
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const std::size_t left = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(left) != 0) {
      return fail(ErrorKind::damaged, "bad zstd data: {}", ZSTD_getErrorName(left));
    }
    between_frames_ = left == 0;
    return Step{in.pos, out.pos, between_frames_};
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  bool between_frames_ = true;
};

}  // namespace

std::unique_ptr<Transform> zstd_encoder(int level) { return std::make_unique<ZstdEncoder>(level); }

std::unique_ptr<Transform> zstd_decoder() { return std::make_unique<ZstdDecoder>(); }

}  // namespace gcsink
