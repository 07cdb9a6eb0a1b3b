#include "buffer/buffer_fixture.h"

namespace gcsink::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class AnyBuffer : public testing::TestWithParam<std::string>, public BufferRig {
  void SetUp() override {
    if (GetParam().contains("memory")) options.medium = BufferOptions::Medium::memory;
    options.packing.gzip = GetParam().contains("gzip");
  }
};
INSTANTIATE_TEST_SUITE_P(, AnyBuffer, testing::Values("file", "file_gzip", "memory", "memory_gzip"),
                         [](const auto& test) { return test.param; });

TEST_P(AnyBuffer, KeepsEachKeyInAChunkOfItsOwnUntilItIsDue) {
  open();
  send({"1\n"}, "a");
  clock.advance(10s);
  send({"2\n"}, "b");
  send({"3\n"}, "a");
  EXPECT_EQ(open_chunks->seal_until(clock.now()), clock.now() + 50s);
  EXPECT_THAT(sealed, IsEmpty());
  EXPECT_EQ(open_chunks->seal_until(clock.now() + 50s), clock.now() + 60s);
  EXPECT_THAT(sealed_texts(), ElementsAre("1\n3\n"));
}

TEST_P(AnyBuffer, SplitsABatchAtTheRecordLimit) {
  options.chunk_limit_records = 2;
  open();
  send({"1", "2", "3", "4", "5"});
  EXPECT_THAT(sealed_texts(), ElementsAre("12", "34"));
  EXPECT_EQ(probe->events_buffered, 5);
}

TEST_P(AnyBuffer, StaysWithinTheSizeLimitButGivesALargerRecordItsOwnChunk) {
  options.chunk_limit_size = 6;
  open();
  send({"aaa", "bb", "cc", "dddddddd", "e"});
  EXPECT_THAT(all_texts(), ElementsAre("aaabb", "cc", "dddddddd", "e"));
}

TEST_P(AnyBuffer, SealsAChunkThatIsNearlyFull) {
  options.chunk_limit_size = 10;
  options.chunk_full_threshold = 0.5;
  open();
  send({"1234"});
  EXPECT_THAT(sealed, IsEmpty());
  send({"5"});
  EXPECT_THAT(sealed_texts(), ElementsAre("12345"));
}

TEST_P(AnyBuffer, HasRoomAgainOnceAChunkIsRemoved) {
  options.total_limit_size = 50;
  open();
  EXPECT_TRUE(open_chunks->has_room());
  send({std::string(50, 'x')});
  EXPECT_FALSE(open_chunks->has_room());
  seal_all();
  buffer->remove(sealed[0], probe->events_stored);
  EXPECT_TRUE(open_chunks->has_room());
  EXPECT_THAT(chunk_files(), IsEmpty());
}

TEST_P(AnyBuffer, RollbackUndoesWritesAndNewChunks) {
  options.chunk_limit_records = 3;
  open();
  send({"kept"});
  must(open_chunks->select({.tag = "a"}));
  for (int i = 0; i < 7; ++i) must(open_chunks->append(std::string(300 * kib, 'x')));
  must(prepare());
  open_chunks->rollback();
  send({" too"});
  EXPECT_THAT(all_texts(), ElementsAre("kept too"));
  must(buffer->close());
  open();
  EXPECT_THAT(all_texts(), ElementsAre("kept too"));
}

TEST_P(AnyBuffer, ASetAsideChunkTakesRoomAndWaitsAcrossRestarts) {
  options.total_limit_size = 10;
  open();
  send({"1", "2"});
  seal_all();
  EXPECT_THAT(buffer->set_aside(sealed[0]), HasSubstr("/aside/gcsink-"));
  EXPECT_FALSE(open_chunks->has_room());
  open();
  EXPECT_THAT(all_texts(), IsEmpty());
  EXPECT_EQ(probe->events_aside, 2);
  sealed = buffer->take_back_aside();
  EXPECT_THAT(sealed_texts(), ElementsAre("12"));
  buffer->remove(sealed[0], probe->events_stored);
  must(buffer->close());
  EXPECT_THAT(disk.paths(), testing::Each(testing::StartsWith("/buffer/gcsink.")));
}

TEST_P(AnyBuffer, KeysOrderAndClaimsSurviveAStop) {
  open();
  send({"1"}, "sealed last");
  send({std::string(8 * mib, '2')}, "sealed first");
  seal_all();
  must(Buffer::record_claim(sealed[1], {"primary", "old"}));
  must(Buffer::record_claim(sealed[1], {"primary", "new"}));
  must(buffer->close());
  open();
  ASSERT_THAT(sealed, SizeIs(2));
  EXPECT_EQ(sealed[0]->info().key.tag, "sealed first");
  EXPECT_EQ(sealed[1]->claim(), (NameClaim{"primary", "new"}));
  EXPECT_EQ(text_of(sealed[1]), "1");
}

class FileBuffer : public testing::Test, public BufferRig {};

TEST_F(FileBuffer, AnOpenChunkGoesOnAfterAPowerCut) {
  open();
  send({"1", "2"});
  cut_power();
  open();
  EXPECT_EQ(probe->events_recovered, 2);
  send({"3"});
  EXPECT_THAT(all_texts(), ElementsAre("123"));
}

TEST_F(FileBuffer, KeepsASecondProcessOutUntilItIsClosed) {
  const TemporaryFolder folder;
  options.folder = folder.path("buffer");
  const auto open_for_real = [&] {
    return recover_folder(real_file_system(), options.folder, options);
  };
  const auto first = must(open_for_real());
  EXPECT_THAT(open_for_real(), FailsWith(ErrorKind::name_taken, "another gcsink is using it"));
  first.folder->close(false);
  EXPECT_TRUE(open_for_real());
}

TEST_F(FileBuffer, HoldsFewFilesOpenHoweverManyChunksAre) {
  open();
  for (int key = 0; key < 300; ++key) {
    must(open_chunks->select({.tag = std::to_string(key)}));
    must(open_chunks->append(std::string(key < 30 ? 256 * kib : 1, 'x')));
  }
  must(prepare());
  open_chunks->commit();
  open();
  EXPECT_THAT(all_texts(), SizeIs(300));
  EXPECT_LE(disk.most_open_files(), 10);
}

TEST_F(FileBuffer, AFailedStepRefusesTheBatchAndTakesItOnceLater) {
  open();
  send({"first"}, "journal");
  for (const Step step : {Step::create, Step::sync_folder, Step::write, Step::sync}) {
    const std::string tag = step == Step::create ? "other" : "a";
    fail_next(step);
    EXPECT_FALSE(try_send({"x"}, tag));
    send({"x"}, tag);
  }
  open();
  EXPECT_THAT(all_texts(), ElementsAre("first", "x", "xxx"));
}

TEST_F(FileBuffer, AFailedSyncOfAClaimLeavesNoHoleInTheFile) {
  open();
  for (int chunk = 0; chunk < 20; ++chunk) {
    send({"x"});
    seal_all();
    fail_next(Step::sync);
    EXPECT_FALSE(Buffer::record_claim(sealed.back(), {"primary", "name"}));
    must(Buffer::record_claim(sealed.back(), {"primary", "name"}));
  }
  open();
  EXPECT_EQ(probe->damaged_bytes, 0);
}

TEST_F(FileBuffer, OnAFullDiskUploadsGoOnAndMakeRoom) {
  open();
  send({std::string(1000, 'x')});
  disk.capacity = disk.used_bytes();
  EXPECT_THAT(try_send({"next"}), FailsWith(ErrorKind::full, "the disk is full"));
  seal_all();
  must(Buffer::record_claim(sealed[0], {"primary", "name"}));
  buffer->remove(sealed[0], probe->events_stored);
  send({"next"});
}

TEST_F(FileBuffer, UploadsGoOnIfTheDiskFilledWhileItWasStopped) {
  open();
  send({"x"});
  must(buffer->close());
  disk.capacity = disk.used_bytes();
  open();
  seal_all();
  EXPECT_TRUE(Buffer::record_claim(sealed[0], {"primary", "name"}));
}

TEST_F(FileBuffer, ADeletedFileIsCountedAndHoldsNothingUp) {
  open();
  send({"1", "2"});
  must(disk.remove(chunk_files()[0]));
  EXPECT_FALSE(try_send({"3"}));
  send({"3"});
  EXPECT_THAT(all_texts(), ElementsAre("", "3"));
  EXPECT_EQ(probe->events_dropped, 2);
  EXPECT_THAT(log.text(), HasSubstr("was deleted before its 2 events"));
}

TEST_F(FileBuffer, UploadsNeedNoFreeBlock) {
  options.chunk_limit_records = 1;
  open();
  send(Texts(100, "x"));
  disk.capacity = 0;
  for (const ChunkPtr& chunk : sealed) {
    must(Buffer::record_claim(chunk, {"primary", std::string(1024, 'n')}));
    ASSERT_EQ(text_of(chunk), "x");
    buffer->remove(chunk, probe->events_stored);
  }
  sealed.clear();
  empty_journal();
  EXPECT_LT(disk.used_bytes(), 200);
}

TEST_F(FileBuffer, ADeletedFolderIsMadeAgainAndTheLossIsCounted) {
  open();
  send({"1", "2"}, "sealed");
  seal_all();
  send({"3"});
  disk.remove_tree("/buffer");
  send({"4"});
  EXPECT_EQ(probe->events_dropped, 3);
  EXPECT_EQ(probe->events_buffered, 1);
  EXPECT_THAT(log.text(), HasSubstr("has been made again; 3 events are lost"));
  cut_power();
  open();
  EXPECT_THAT(all_texts(), ElementsAre("4"));
}

TEST_F(FileBuffer, ATinyChunkCountsAsTheBlockThatItTakes) {
  options.total_limit_size = 10 * disk_block_size;
  open();
  int chunks = 0;
  for (; open_chunks->has_room(); ++chunks) send({"x"}, std::to_string(chunks));
  EXPECT_EQ(chunks, 10);
}

TEST_F(FileBuffer, AClockThatStepsBackDelaysNoChunk) {
  open();
  send({"before"}, "a");
  clock.step_back(24h);
  send({"after"}, "b");
  clock.advance(1min);
  open_chunks->seal_until(clock.steady_now());
  EXPECT_THAT(sealed_texts(), testing::UnorderedElementsAre("before", "after"));
}

class MemoryBuffer : public testing::Test, public BufferRig {
  void SetUp() override { options.medium = BufferOptions::Medium::memory; }
};

TEST_F(MemoryBuffer, LeavesTheDiskAloneWhileUploadsWork) {
  disk.fate = [](Step, const std::string& path) -> Fate { throw std::runtime_error(path); };
  open();
  send({"1"});
  seal_all();
  must(Buffer::record_claim(sealed[0], {"primary", "name"}));
  buffer->remove(sealed[0], probe->events_stored);
  must(buffer->close());
  EXPECT_FALSE(disk.list("/saved"));
}

TEST_F(MemoryBuffer, SavesManyChunksWithFewSyncsAndKeepsTheirClaims) {
  options.chunk_limit_records = 1;
  open();
  send(Texts(500, "x"));
  must(Buffer::record_claim(sealed[0], {"primary", "before"}));
  EXPECT_LE(count_syncs([&] { EXPECT_TRUE(must(buffer->save())); }), 10);
  must(Buffer::record_claim(sealed[1], {"primary", "after"}));
  cut_power();
  open();
  EXPECT_EQ(sealed_texts(), Texts(500, "x"));
  EXPECT_EQ(sealed[0]->claim(), (NameClaim{"primary", "before"}));
  EXPECT_EQ(sealed[1]->claim(), (NameClaim{"primary", "after"}));
}

TEST_F(MemoryBuffer, AFailureAtAnyStepOfSavingLeavesEachChunkOnce) {
  for (int step = 0; step < 40; ++step) {
    open();
    send({"small"}, "a");
    send({std::string(mib, 'x')}, "b");
    seal_all();
    disk.fate = [left = step](Step, const std::string&) mutable {
      return left-- == 0 ? Fate::fail : Fate::proceed;
    };
    std::ignore = buffer->save();
    ASSERT_THAT(sealed_texts(), ElementsAre("small", SizeIs(mib))) << step;
    disk.fate = nullptr;
    must(buffer->close());
    cut_power();
    open();
    ASSERT_THAT(sealed_texts(), testing::UnorderedElementsAre("small", SizeIs(mib))) << step;
    disk.remove_tree("/saved");
  }
}

TEST_F(MemoryBuffer, SaysHowManyEventsItCouldNotSave) {
  open();
  send({"1", "2"});
  seal_all();
  disk.capacity = 0;
  EXPECT_THAT(buffer->close(),
              FailsWith(ErrorKind::io, "2 events could be neither uploaded nor saved"));
  EXPECT_EQ(probe->events_dropped, 2);
}

}  // namespace
}  // namespace gcsink::test
