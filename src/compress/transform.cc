#include "compress/transform.h"

#include "core/units.h"

namespace gcsink {
namespace {

class TransformReader final : public Reader {
 public:
  TransformReader(Reader& from, std::unique_ptr<Transform> transform)
      : from_(from), transform_(std::move(transform)) {}

  Result<std::string_view> next() override {
    const std::span output(piece_.spare(piece_size), piece_size);
    while (!finished_) {
      if (input_.empty() && !source_ended_) {
        input_ = TRY(from_.next());
        source_ended_ = input_.empty();
      }
      const Transform::Step step = TRY(transform_->step(input_.substr(0, mib), output));
      input_.remove_prefix(step.consumed);
      finished_ = source_ended_ && step.complete;
      if (step.produced > 0) return std::string_view(output.data(), step.produced);
      if (source_ended_ && !finished_) {
        return fail(ErrorKind::damaged, "the compressed data is cut short");
      }
    }
    return std::string_view();
  }

 private:
  static constexpr std::size_t piece_size = 128 * kib;

  Reader& from_;
  std::unique_ptr<Transform> transform_;
  std::string_view input_;
  Bytes piece_;
  bool source_ended_ = false;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Reader> transformed(Reader& from, std::unique_ptr<Transform> transform) {
  return std::make_unique<TransformReader>(from, std::move(transform));
}

}  // namespace gcsink
