#include "buffer/buffer_fixture.h"

namespace gcsink::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

const Texts three_lines{"first\n", std::string(300, 's') + "\n", "third\n"};

// A chunk's file with a frame for each of three lines, and without its journal.
struct Specimen {
  Specimen(bool gzip, bool is_sealed) {
    BufferRig rig;
    rig.options.packing.gzip = gzip;
    rig.open();
    for (const std::string& line : three_lines) rig.send({line});
    if (is_sealed) rig.seal_all();
    path = rig.chunk_files().at(0);
    bytes = rig.disk.content(path);
    const std::shared_ptr<File> file = must(rig.disk.open(path));
    FrameReader frames(file, *ChunkId::from_hex(path.substr(path.find('-') + 1, 32)), bytes.size());
    std::size_t end = 0;
    while (const auto frame = must(frames.next())) {
      const std::size_t start = std::exchange(end, end + frame_header_size + frame->payload.size());
      if (frame->header.text_size > 0) lines.push_back({start, end});
    }
  }

  // The lines whose frames have no byte from `from` up to `to`.
  [[nodiscard]] std::string text_outside(std::size_t from, std::size_t to) const {
    std::string text;
    for (std::size_t i = 0; i < three_lines.size(); ++i) {
      if (to <= lines[i].start || from >= lines[i].end) text += three_lines[i];
    }
    return text;
  }

  std::string path;
  std::string bytes;
  struct Span {
    std::size_t start;
    std::size_t end;
  };
  std::vector<Span> lines;  // Their frames.
};

TEST(Recovery, AFileThatIsCutShortKeepsItsWholeFramesAndIsReported) {
  const Specimen whole(false, false);
  for (std::size_t size = whole.lines[0].end; size < whole.bytes.size(); ++size) {
    BufferRig rig;
    rig.disk.put(whole.path, whole.bytes.substr(0, size));
    rig.open();
    ASSERT_THAT(rig.sealed_texts(), ElementsAre(whole.text_outside(size, mib))) << size;
    ASSERT_GT(rig.probe->damaged_bytes, 0) << size;
  }
}

TEST(Recovery, AFlippedBitInTheStateCostsNoText) {
  const Specimen whole(false, true);
  for (std::size_t offset = frame_header_size; offset < claim_record_offset + 32; ++offset) {
    std::string damaged = whole.bytes;
    damaged[offset] = static_cast<char>(damaged[offset] ^ 1 << offset % 8);
    BufferRig rig;
    rig.disk.put(whole.path, damaged);
    rig.open();
    ASSERT_THAT(rig.all_texts(), ElementsAre(whole.text_outside(0, 0))) << offset;
  }
}

TEST(Recovery, ZerosAfterTheLastFrameAreATornTail) {
  const Specimen whole(false, false);
  BufferRig rig;
  rig.disk.put(whole.path, whole.bytes + std::string(40'000, '\0'));
  rig.open();
  EXPECT_EQ(rig.probe->torn_tails, 1);
  EXPECT_EQ(rig.disk.content(whole.path), whole.bytes);
}

void expect_salvage(const Specimen& whole, const std::string& damaged, const std::string& text) {
  BufferRig rig;
  rig.disk.put(whole.path, damaged);
  rig.open();
  ASSERT_THAT(rig.all_texts(), ElementsAre(text));
  must(Buffer::record_claim(rig.sealed[0], {"primary", "name"}));

  // An object is recognised by this length, before any text is read.
  rig.open();
  EXPECT_EQ(rig.sealed.at(0)->committed().text_bytes, text.size());
  ASSERT_THAT(rig.sealed_texts(), ElementsAre(text));
  EXPECT_EQ(rig.sealed[0]->claim(), (NameClaim{"primary", "name"}));
  EXPECT_GT(rig.probe->damaged_bytes, 0);
  EXPECT_THAT(rig.log.text(), HasSubstr(whole.path + " is damaged"));
  rig.buffer->remove(rig.sealed[0], rig.probe->events_stored);
  EXPECT_THAT(rig.chunk_files(), IsEmpty());
  EXPECT_THAT(rig.disk.content(rig.disk.paths("/buffer/damaged/").at(0)).substr(state_frame_size),
              StartsWith(damaged.substr(state_frame_size)));
}

TEST(Recovery, AFlippedBitAnywhereCostsOneFrameAndTheFileIsKept) {
  for (const auto& [gzip, is_sealed] : {std::pair(false, false), {false, true}, {true, true}}) {
    const Specimen whole(gzip, is_sealed);
    for (std::size_t offset = 0; offset < whole.bytes.size() && !testing::Test::HasFailure();
         ++offset) {
      if (offset == frame_header_size) offset = state_frame_size;
      SCOPED_TRACE(fmt::format("gzip {}, sealed {}, byte {}", gzip, is_sealed, offset));
      std::string damaged = whole.bytes;
      damaged[offset] = static_cast<char>(damaged[offset] ^ 1 << offset % 8);
      expect_salvage(whole, damaged, whole.text_outside(offset, offset + 1));
    }
  }
}

TEST(Recovery, BytesMissingFromAFrameDoNotCostTheFramesAfterIt) {
  for (const bool is_sealed : {false, true}) {
    const Specimen whole(false, is_sealed);
    for (const std::size_t count : {1, 40, 250}) {
      SCOPED_TRACE(fmt::format("sealed {}, {} bytes", is_sealed, count));
      expect_salvage(whole, std::string(whole.bytes).erase(whole.lines[1].start + 30, count),
                     "first\nthird\n");
    }
  }
}

TEST(Recovery, AFileWithNothingReadableIsKeptAndNotUploaded) {
  const Specimen one(false, true);
  const Specimen other(false, true);
  BufferRig rig;
  rig.disk.put(one.path, other.bytes);
  rig.disk.put("/buffer/notes.txt", "not ours");
  rig.open();
  EXPECT_THAT(rig.all_texts(), IsEmpty());
  EXPECT_EQ(rig.disk.content(rig.disk.paths("/buffer/damaged/").at(0)), other.bytes);
  EXPECT_EQ(rig.disk.content("/buffer/notes.txt"), "not ours");
}

TEST(Recovery, AChunkThatShrinksWhileItWaitsIsCountedAndKept) {
  BufferRig rig;
  rig.open();
  rig.send({"1", "2"});
  const std::string path = rig.chunk_files().at(0);
  const std::string first_batch = rig.disk.content(path);
  rig.send({"3", "4", "5"});
  rig.seal_all();
  rig.empty_journal();
  rig.disk.put(path, first_batch);
  EXPECT_THAT(rig.sealed_texts(), ElementsAre("12"));
  EXPECT_EQ(rig.probe->events_dropped, 3);
  EXPECT_EQ(rig.probe->events_buffered, 2);
}

TEST(Recovery, AFileThatCannotBeWrittenWaitsForTheNextStartWithItsJournal) {
  BufferRig rig;
  rig.open();
  rig.send({"1"});
  rig.cut_power();
  rig.disk.fate = [](Step step, const std::string& path) {
    return step == Step::write && path.contains(".v2") ? Fate::fail : Fate::proceed;
  };
  rig.open();
  EXPECT_THAT(rig.all_texts(), IsEmpty());
  EXPECT_EQ(rig.buffer->left_behind(), 1);
  rig.empty_journal();
  rig.disk.fate = nullptr;
  rig.open();
  EXPECT_THAT(rig.all_texts(), ElementsAre("1"));
}

// tests/data/buffer-v1 was written by the first release. Never write it again.
TEST(FormatVersion, AVersion1BufferOpens) {
  BufferRig rig;
  rig.load("buffer-v1", "/buffer");
  rig.open();
  EXPECT_THAT(rig.sealed_texts(), ElementsAre("sealed 1\nsealed 2\n", "claimed\n", "gzipped\n"));
  EXPECT_EQ(rig.sealed[0]->info().key, (ChunkKey{FakeClock::start, "web", {{"$.user", "ann"}}}));
  EXPECT_EQ(rig.sealed[0]->claim(), std::nullopt);
  EXPECT_EQ(rig.sealed[1]->claim(), (NameClaim{"primary:gz", "logs/20260101_0.gz"}));
  EXPECT_EQ(rig.text_of(rig.buffer->take_back_aside().at(0)), "set aside\n");
  rig.send({"again\n"}, "app");
  EXPECT_EQ(rig.all_texts().at(3), "hello\nagain\n");
  EXPECT_EQ(rig.probe->events_recovered, 6);
  EXPECT_EQ(rig.probe->damaged_bytes + rig.probe->torn_tails, 0);
}

TEST(FormatVersion, AVersion1ChunkTakesEventsAndClaimsThatSurviveAPowerCut) {
  BufferRig rig;
  rig.load("buffer-v1", "/buffer");
  rig.open();
  rig.send({"again\n"}, "app");
  must(Buffer::record_claim(rig.sealed[1], {"primary:gz", "another"}));
  rig.cut_power();
  rig.open();
  EXPECT_THAT(rig.all_texts(),
              ElementsAre("sealed 1\nsealed 2\n", "claimed\n", "gzipped\n", "hello\nagain\n"));
  EXPECT_EQ(rig.sealed[1]->claim(), (NameClaim{"primary:gz", "another"}));
}

TEST(FormatVersion, AClaimIsFoundBehindTheRemainsOfAStateFrame) {
  for (const std::size_t remains : {27, 28, 100, 2047}) {
    BufferRig rig;
    rig.load("buffer-v1", "/buffer");
    rig.open();
    const ChunkId id = rig.sealed[0]->info().id;
    const std::string path = rig.sealed[0]->file()->path();
    const Bytes state = new_state_frame(id, {});
    rig.disk.put(path,
                 fmt::format("{}junk{}", rig.disk.content(path), state.view().substr(0, remains)));
    rig.cut_power();
    rig.open();
    must(Buffer::record_claim(rig.sealed[0], {"primary:gz", "name"}));
    rig.cut_power();
    rig.open();
    EXPECT_EQ(rig.sealed[0]->claim(), (NameClaim{"primary:gz", "name"})) << remains;
  }
}

// tests/data/buffer-v2 is what a power cut left: the file of "web" has lost all that only the
// journal had synced, and a transaction was under way. Never write it again once it is released.
TEST(FormatVersion, AVersion2BufferOpens) {
  BufferRig rig;
  rig.load("buffer-v2", "/buffer");
  rig.open();
  EXPECT_THAT(rig.sealed_texts(), ElementsAre("claimed\n", "gzipped\n"));
  EXPECT_EQ(rig.sealed[0]->claim(), (NameClaim{"primary:gz", "logs/20260101_0.gz"}));
  EXPECT_EQ(rig.text_of(rig.buffer->take_back_aside().at(0)), "set aside\n");
  rig.send({"again\n"}, "app");
  EXPECT_THAT(rig.all_texts(),
              ElementsAre("claimed\n", "gzipped\n", "hello\nagain\n", "journal 1\njournal 2\n"));
  EXPECT_EQ(rig.probe->events_recovered, 6);
  EXPECT_EQ(rig.probe->torn_tails, 2);
  EXPECT_EQ(rig.probe->damaged_bytes, 0);
}

TEST(FormatVersion, ANewerOneIsRefusedAndNothingIsChanged) {
  for (const std::string subfolder : {"", "/aside"}) {
    for (const auto medium : {BufferOptions::Medium::file, BufferOptions::Medium::memory}) {
      BufferRig rig;
      rig.options.medium = medium;
      const std::string folder = medium == BufferOptions::Medium::file ? "/buffer" : "/saved/a";
      rig.load("buffer-v1", folder);
      rig.disk.put(folder + subfolder + "/gcsink-0123.v3", "from the future");
      rig.disk.fate = [](Step, const std::string& path) -> Fate { throw std::runtime_error(path); };
      EXPECT_THAT(rig.try_open(), FailsWith(ErrorKind::invalid, "0123.v3 has buffer format 3"));
    }
  }
}

}  // namespace
}  // namespace gcsink::test
