// Every byte of any chunk file is a frame, damage or a torn tail, and its text is whole or refused.
#include "buffer/description.h"
#include "buffer/memory_file.h"
#include "buffer/text_reader.h"
#include "compress/codec.h"
#include "core/units.h"
#include "fuzz/fuzzer.h"

namespace gcsink::test {
namespace {

// A fuzzer cannot guess checksums, so the input is a recipe: a step, a length and that many bytes.
Bytes file_from_recipe(std::string_view recipe) {
  Bytes file;
  while (!recipe.empty()) {
    const std::uint8_t step = take_byte(recipe);
    const std::string_view bytes = recipe.substr(0, take_byte(recipe));
    recipe.remove_prefix(bytes.size());
    const auto size = static_cast<std::uint32_t>(bytes.size());
    const std::uint32_t argument = step / 8;
    FrameHeader header{FrameKind::text, size, argument};
    Bytes frame;
    start_frame(frame);
    step % 8 == 2 ? append_gzip_member(bytes, frame) : frame.append(bytes);
    if (step % 8 == 1) header = {FrameKind::description};
    if (step % 8 == 2) header.kind = FrameKind::gzipped_text;
    if (step % 8 == 3) header = {FrameKind{argument % 4}, argument};
    finish_frame({}, header, frame);
    if (step % 8 == 4) frame.data()[argument * 7 % frame.size()] ^= 1;
    if (step % 8 == 5) frame.truncate(argument * 7 % frame.size());
    if (step % 8 == 6) frame = Bytes(bytes);
    if (step % 8 == 7) frame = Bytes(std::string(argument * 600 + size, '\0'));
    if (file.size() < 64 * kib) file.append(frame.view());
  }
  return file;
}

void check_description(std::string_view payload) {
  const std::optional<Description> description = decode_description(payload);
  if (!description) return;
  Bytes again;
  encode_description(*description, again);
  require(decode_description(again.view()) == description, "a description can be written again");
}

}  // namespace

void fuzz(std::string_view input) {
  const Bytes bytes = file_from_recipe(input);
  const std::shared_ptr<File> file = make_memory_file();
  file->write(0, bytes.view()).value();

  FrameReader frames(file, {}, bytes.size());
  std::uint64_t framed_bytes = 0;
  std::uint64_t text_bytes = 0;
  while (const std::optional<Frame> frame = frames.next().value()) {
    framed_bytes += frame_header_size + frame->payload.size();
    text_bytes += frame->header.text_size;
    check_description(frame->payload);
  }
  require(framed_bytes + frames.damaged_bytes() == frames.size_without_torn_tail(),
          "every byte is accounted for");

  FrameReader skimmed(file, {}, bytes.size(), FrameReader::Text::skip);
  while (skimmed.next().value()) continue;

  const auto text = read_all(*read_chunk_text({file, {}, bytes.size()}, text_bytes), gib);
  require(text ? text->size() == text_bytes : text.error().kind == ErrorKind::damaged,
          "the text has the promised length, or is called damaged");
}

}  // namespace gcsink::test
