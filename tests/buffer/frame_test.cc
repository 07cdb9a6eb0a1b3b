#include "buffer/frame.h"

#include "buffer/description.h"
#include "buffer/memory_file.h"
#include "buffer/text_reader.h"
#include "support/properties.h"
#include "support/results.h"

namespace gcsink::test {
namespace {

using Payloads = std::vector<std::string>;

std::string framed(std::string_view payload, const ChunkId& chunk = {}) {
  Bytes frame;
  start_frame(frame);
  frame.append(payload);
  finish_frame(chunk, {FrameKind::text, static_cast<std::uint32_t>(payload.size()), 1}, frame);
  return std::string(frame.view());
}

FrameReader frames_in(std::string_view bytes) {
  const std::shared_ptr<File> file = make_memory_file();
  must(file->write(0, bytes));
  return {file, {}, bytes.size()};
}

Payloads payloads_of(FrameReader& frames) {
  Payloads found;
  while (const auto frame = must(frames.next())) found.emplace_back(frame->payload);
  return found;
}

// Some are longer than the reader's window, and some imitate frames.
std::string any_bytes() {
  std::string text = *rc::gen::arbitrary<std::string>();
  const int shape = *rc::gen::resize(100, rc::gen::inRange(0, 12));
  if (shape == 0) return text + std::string(*rc::gen::inRange(16'000, 17'000), '\0') + text;
  if (shape == 1) return text + "\xC1GCS" + text;
  if (shape == 2) return framed(text, *ChunkId::from_hex(std::string(32, '1')));
  return text;
}

TEST(FrameProperty, EveryWholeFrameIsFoundAmongAnyGarbageAndNothingElse) {
  check_property([] {
    std::string file;
    Payloads whole;
    std::size_t garbage = 0;
    for (int count = *rc::gen::inRange(1, 8); count > 0; --count) {
      const std::string junk = *rc::gen::arbitrary<bool>() ? any_bytes() : "";
      garbage += junk.size();
      file += junk + framed(whole.emplace_back(any_bytes()));
    }
    FrameReader frames = frames_in(file);
    RC_ASSERT(payloads_of(frames) == whole);
    RC_ASSERT(frames.damaged_bytes() == garbage);
    RC_ASSERT(frames.size_without_torn_tail() == file.size());
  });
}

TEST(FrameProperty, AFrameCutAnywhereIsATornTail) {
  check_property([] {
    const std::string first = any_bytes();
    const std::string second = framed(any_bytes());
    const auto kept = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, second.size()));
    FrameReader frames = frames_in(framed(first) + second.substr(0, kept));
    RC_ASSERT(payloads_of(frames) == Payloads{first});
    RC_ASSERT(frames.damaged_bytes() == 0U);
    RC_ASSERT(frames.size_without_torn_tail() == framed(first).size());
  });
}

TEST(FrameProperty, ADescriptionReadsBackEqual) {
  check_property([] {
    using rc::gen::arbitrary;
    Description description;
    description.key.fields = *arbitrary<decltype(description.key.fields)>();
    if (*arbitrary<bool>()) description.key.slice = *arbitrary<std::int64_t>();
    if (*arbitrary<bool>()) description.key.tag = any_bytes();
    if (*arbitrary<bool>()) description.seal = {*arbitrary<std::uint64_t>(), 1, 2};
    if (*arbitrary<bool>()) description.claim = {any_bytes(), any_bytes()};
    Bytes bytes;
    encode_description(description, bytes);
    RC_ASSERT(decode_description(bytes.view()) == description);
  });
}

TEST(ChunkText, AFrameThatHoldsLessOrMoreThanItSaysIsDamage) {
  for (const FrameKind kind : {FrameKind::text, FrameKind::gzipped_text}) {
    for (const std::string_view payload : {"", "too long"}) {
      Bytes frame;
      start_frame(frame);
      frame.append(payload);
      finish_frame({}, {kind, 3}, frame);
      EXPECT_THAT(read_chunk_text(frames_in(frame.view()), 3)->next(),
                  FailsWith(ErrorKind::damaged, "0 readable bytes of 3"));
    }
  }
}

}  // namespace
}  // namespace gcsink::test
