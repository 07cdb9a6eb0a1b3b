// Large shares are compressed once, as they arrive.
#include <zlib.h>

#include "compress/log_deflate/log_deflater.h"
#include "compress/streams.h"
#include "event/msgpack.h"
#include "output/gcs_outputs.h"

namespace gcsink::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

class Pieces : public GcsOutputs {
 protected:
  static constexpr auto gzip = "store_as gzip\ncompression_level 1";

  void start_afresh(const char* buffer, const char* options) {
    bucket = std::make_shared<FakeStore>();
    sent.clear();
    open(buffer, options);
  }

  // One transaction of records of 1 KiB, which `sent` gets too.
  void send_share(std::size_t kilobytes) {
    const std::string text = log_lines(kilobytes * kib, static_cast<unsigned>(sent.size() + 1));
    std::vector<Bytes> records(kilobytes);
    std::vector<Event> events(kilobytes);
    for (std::size_t i = 0; i < kilobytes; ++i) {
      MsgpackWriter record(records[i]);
      record.map(1);
      record.string("message");
      record.string(std::string_view(text).substr(i * kib, kib));
      events[i] = {{unix_seconds(clock.now())}, records[i].view()};
    }
    must(output->append({"a", events}));
    must(output->sync());
    must(output->prepare({}));
    output->commit();
    sent += text;
  }

  std::string chunk_path() { return disk.paths("/buffer/gcsink-").at(0); }
  std::string chunk_bytes() { return disk.content(chunk_path()); }

  std::vector<std::string> upload() {
    output->flush();
    run_for(0s);
    std::vector<std::string> objects;
    for (const auto& [name, body] : bucket->bodies()) objects.push_back(body);
    return objects;
  }

  // As zlib reads one member, which must be all of the object.
  static std::string unzipped(std::string object) {
    std::string text(8 * mib, '\0');
    z_stream zlib{.next_in = reinterpret_cast<Bytef*>(object.data()),
                  .avail_in = static_cast<uInt>(object.size()),
                  .next_out = reinterpret_cast<Bytef*>(text.data()),
                  .avail_out = static_cast<uInt>(text.size())};
    inflateInit2(&zlib, MAX_WBITS + 16);
    EXPECT_EQ(inflate(&zlib, Z_FINISH), Z_STREAM_END);
    EXPECT_EQ(zlib.avail_in, 0);
    text.resize(zlib.total_out);
    inflateEnd(&zlib);
    return text;
  }

  std::string sent;
};

TEST_F(Pieces, TheObjectHoldsTheVeryBytesThatWaited) {
  for (const char* options : {gzip, LogDeflater::is_available() ? "store_as gzip" : gzip}) {
    for (const char* buffer : {"", "compress gzip"}) {
      start_afresh(buffer, options);
      send_share(600);
      const std::string waiting = chunk_bytes();
      EXPECT_LT(waiting.size(), sent.size() / 4);
      const std::string object = upload().at(0);
      // Far into the chunk, where compressing it again would give other bytes.
      EXPECT_TRUE(object.contains(waiting.substr(waiting.size() - 1000, 500))) << options << buffer;
      EXPECT_TRUE(unzipped(object) == sent);
    }
  }
}

TEST_F(Pieces, JoinSmallSharesAndHugeRecordsInOneMember) {
  for (const char* options : {gzip, "store_as gzip"}) {
    for (const char* buffer : {"", "compress gzip"}) {
      start_afresh(buffer, options);
      for (const std::size_t share : {1, 128, 127, 257, 1300, 2, 256}) send_share(share);
      send("a", std::string(mib, 'x'));
      sent += std::string(mib, 'x');
      send_share(130);
      EXPECT_TRUE(unzipped(upload().at(0)) == sent) << options << buffer;
    }
  }
}

TEST_F(Pieces, SmallSharesAndSlowLevelsWaitAsText) {
  open("", gzip);
  send_share(127);
  open("", "store_as gzip\ncompression_level 9");
  send_share(300);
  EXPECT_GT(chunk_bytes().size(), sent.size());
}

TEST_F(Pieces, LimitsCountTheirText) {
  open("chunk_limit_size 500k\ntotal_limit_size 1m", gzip);
  send_share(1100);
  EXPECT_THAT(output->check_room("a"), FailsWith(ErrorKind::full, "is full"));
  open("chunk_limit_size 500k\ntotal_limit_size 1m", gzip);
  EXPECT_THAT(output->check_room("a"), FailsWith(ErrorKind::full, "is full"));
  std::vector<std::string> texts = upload();
  std::ranges::transform(texts, texts.begin(), unzipped);
  EXPECT_THAT(texts, ElementsAre(SizeIs(500 * kib), SizeIs(500 * kib), SizeIs(100 * kib)));
}

TEST_F(Pieces, WhatWaitedUnderCompressGzipStillCountsAsLittleWithoutIt) {
  open("compress gzip\ntotal_limit_size 1m", gzip);
  send_share(1100);
  open("total_limit_size 1m\noverflow_action drop_oldest_chunk", gzip);
  output->flush();
  EXPECT_TRUE(output->check_room("a"));
  EXPECT_TRUE(unzipped(upload().at(0)) == sent);
}

TEST_F(Pieces, FollowAChangeOfCodecOrLevel) {
  for (const char* later :
       {"store_as text", "store_as zstd", "store_as gzip\ncompression_level 9"}) {
    start_afresh("", gzip);
    send_share(600);
    open("", later);
    const std::string object = upload().at(0);
    EXPECT_TRUE(object == must(compressed(object_format(later).compress, sent))) << later;
  }
}

TEST_F(Pieces, ABadByteCostsOnePiece) {
  open("", gzip);
  send_share(1024);
  std::string bytes = chunk_bytes();
  bytes[bytes.size() * 3 / 8] ^= 1;
  disk.put(chunk_path(), bytes);
  EXPECT_TRUE(unzipped(upload().at(0)) == sent.erase(256 * kib, 256 * kib));
  EXPECT_EQ(probe().events_dropped, 256);
  EXPECT_THAT(disk.paths("/buffer/damaged"), SizeIs(1));
}

}  // namespace
}  // namespace gcsink::test
