#include "buffer/adoption.h"

#include <algorithm>

#include "buffer/description.h"
#include "buffer/fluentd_meta.h"
#include "buffer/frame.h"
#include "buffer/text_reader.h"
#include "compress/codec.h"
#include "core/text.h"
#include "observe/log.h"

namespace gcsink {
namespace {

using Shelf = BufferFolder::Shelf;

// Writes a stream of text as the frames of a sealed chunk, cut at line ends where there are any.
class SealedChunkWriter {
 public:
  SealedChunkWriter(File& file, const ChunkId& id, FluentdMeta meta)
      : file_(file), id_(id), meta_(std::move(meta)) {}

  Result<void> add(std::string_view piece) {
    const std::size_t last_line_end = piece.rfind('\n');
    const std::size_t whole = last_line_end == std::string_view::npos ? 0 : last_line_end + 1;
    unframed_.append(piece.substr(0, whole));
    if (whole > 0 || unframed_.size() >= mib) TRY(write_text());
    unframed_.append(piece.substr(whole));
    return {};
  }

  Result<void> finish(bool keep_unfinished_line) {
    if (keep_unfinished_line && !unframed_.empty()) TRY(write_text());
    start_frame(frame_);
    // Sequence 0 puts them before our own chunks, in the order of their ids.
    encode_description({meta_.key, {{0, text_bytes_, meta_.records}}}, frame_);
    return write_frame({FrameKind::description});
  }

 private:
  // Fluentd does not mark where records end, so the first frame counts them all.
  Result<void> write_text() {
    start_frame(frame_);
    frame_.append(unframed_.view());
    const auto records = static_cast<std::uint32_t>(text_bytes_ == 0 ? meta_.records : 0);
    TRY(write_frame({FrameKind::text, static_cast<std::uint32_t>(unframed_.size()), records}));
    text_bytes_ += unframed_.size();
    unframed_.clear();
    return {};
  }

  Result<void> write_frame(const FrameHeader& header) {
    finish_frame(id_, header, frame_);
    return file_.write(std::exchange(offset_, offset_ + frame_.size()), frame_.view());
  }

  File& file_;
  ChunkId id_;
  FluentdMeta meta_;
  Bytes unframed_;
  Bytes frame_;
  std::uint64_t offset_ = 0;
  std::uint64_t text_bytes_ = 0;
};

struct FluentdChunk {
  ChunkId id;
  std::string path;
  std::string meta_path;
};

FluentdMeta read_meta_of(FileSystem& files, const FluentdChunk& chunk) {
  if (const auto file = files.open_read_only(chunk.meta_path)) {
    FileReader reader(**file);
    const auto bytes = read_all(reader, 16 * mib);
    if (auto meta = bytes ? parse_fluentd_meta(bytes->view()) : std::nullopt) return *meta;
  }
  log::warn("{} is missing or damaged; its chunk is stored without its keys", chunk.meta_path);
  return {};
}

// Nothing but the configuration of the time says whether a chunk is compressed, and no formatter
// starts with these bytes.
Result<std::optional<Encoding>> encoding_of(File& file) {
  std::string magic(4, '\0');
  TRY(file.read(0, magic));
  if (magic.starts_with("\x1F\x8B")) return Encoding::gzip;
  if (magic == "\x28\xB5\x2F\xFD") return Encoding::zstd;
  return std::nullopt;
}

// Says whether all of it could be read. Of compressed data that a crash cut short the whole lines
// are kept; any other damage may have garbled what came before, so it fails with `damaged`.
Result<bool> convert(const FluentdChunk& chunk, const BufferFolder& folder) {
  const std::unique_ptr<File> original = TRY(folder.files().open_read_only(chunk.path));
  FileReader raw(*original);
  const std::optional<Encoding> encoding = TRY(encoding_of(*original));
  const std::unique_ptr<Reader> decoded = encoding ? decompress(*encoding, raw) : nullptr;
  bool whole = true;
  const auto fill = [&](File& file) -> Result<void> {
    SealedChunkWriter writer(file, chunk.id, read_meta_of(folder.files(), chunk));
    auto copied = copy_stream(decoded ? *decoded : raw,
                              [&](std::string_view piece) { return writer.add(piece); });
    whole = copied.has_value();
    if (!failed_with(copied, ErrorKind::damaged) || !raw.reached_end()) TRY(std::move(copied));
    return writer.finish(whole);
  };
  TRY(folder.publish(chunk.id, fill));
  return whole;
}

Result<void> adopt(const FluentdChunk& chunk, const BufferFolder& folder) {
  const auto& [id, path, meta_path] = chunk;
  FileSystem& files = folder.files();
  // If ours is there, an earlier adoption was stopped before it could remove the original.
  const bool done = files.open_read_only(folder.path_of(id, Shelf::main)) ||
                    files.open_read_only(folder.path_of(id, Shelf::aside));
  Result<bool> whole = done ? Result<bool>(true) : convert(chunk, folder);
  if (failed_with(whole, ErrorKind::damaged) || !TRY(std::move(whole))) {
    const std::string kept = TRY(folder.shelve(path, Shelf::damaged));
    std::ignore = folder.shelve(meta_path, Shelf::damaged);
    log::error("Fluentd's chunk {} is damaged and could not all be read; it is kept as {}", path,
               kept);
    return {};
  }
  TRY(files.remove(meta_path));
  TRY(files.remove(path));
  return files.sync_folder(parent_folder(path));
}

// <prefix><b or q><id><suffix>
std::optional<ChunkId> fluentd_chunk_id(std::string_view name, const FluentdLayout& layout) {
  if (!name.starts_with(layout.prefix + "b") && !name.starts_with(layout.prefix + "q")) return {};
  name.remove_prefix(layout.prefix.size() + 1);
  if (!name.ends_with(layout.suffix)) return std::nullopt;
  return ChunkId::from_hex(name.substr(0, name.size() - layout.suffix.size()));
}

std::vector<std::string> names_in(FileSystem& files, const std::string& folder) {
  return files.list(folder).value_or(std::vector<std::string>());
}

}  // namespace

std::size_t adopt_fluentd_chunks(const FluentdLayout& layout, const BufferFolder& folder) {
  std::vector<std::string> places{layout.folder};
  for (const std::string& name : names_in(folder.files(), layout.workers_parent)) {
    if (name.starts_with("worker") && to_number<unsigned>(name.substr(sizeof "worker" - 1))) {
      places.push_back(layout.workers_parent + "/" + name + layout.workers_child);
    }
  }
  std::size_t adopted = 0;
  std::size_t left = 0;
  for (const std::string& place : places) {
    const std::vector<std::string> names = names_in(folder.files(), place);
    for (const std::string& name : names) {
      const std::optional<ChunkId> id = fluentd_chunk_id(name, layout);
      if (!id) continue;
      // Fluentd renames the data and then its meta file, and may have died in between.
      std::string meta = name + ".meta";
      if (!std::ranges::binary_search(names, meta)) meta[layout.prefix.size()] = 'b';
      const Result<void> result = adopt({*id, place + "/" + name, place + "/" + meta}, folder);
      ++(result ? adopted : left);
      if (!result) log::error("{}; the next start tries again", result.error().message);
    }
  }
  if (adopted > 0) log::info("adopted {} chunks that Fluentd left", adopted);
  return left;
}

}  // namespace gcsink
