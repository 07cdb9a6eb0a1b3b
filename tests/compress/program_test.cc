#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "compress/streams.h"
#include "core/descriptor.h"
#include "core/host.h"
#include "core/units.h"
#include "support/scratch.h"

namespace gcsink::test {
namespace {

using testing::HasSubstr;

// Runs a script in the place of the gzip program.
class ProgramTest : public testing::Test {
 protected:
  Result<std::string> run(std::string_view script, std::string_view options = "",
                          std::string_view input = "events\n") {
    ::chmod(folder.write("gzip", fmt::format("#!/bin/bash\n{}\n", script)).c_str(), 0755);
    const ObjectFormat format = object_format(fmt::format("store_as gzip_command\n{}", options));
    return compressed(format.compress, input);
  }

  void TearDown() override { EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1) << "a child is left"; }

  TemporaryFolder folder;
  ScopedVariable path{"PATH", folder.path() + ":" + *environment("PATH")};
};

TEST_F(ProgramTest, ArgumentsAreSplitAsByAShellAndNeverExpanded) {
  const auto output =
      run(R"(cat; printf '[%s]' "$@")", R"(command_parameter -1  'a b' "c\"\d"e\ f '' $HOME * ;x)");
  EXPECT_EQ(must(output), "events\n" + std::string(R"([-1][a b][c"\de f][][$HOME][*][;x][-c])"));
}

TEST_F(ProgramTest, TheOldNameOfTheParameterWorksAndTheNewOneWins) {
  const CapturedLog log;
  EXPECT_EQ(must(run("echo $@", "gzip_command_parameter -2", "")), "-2 -c\n");
  EXPECT_EQ(must(run("echo $@", "gzip_command_parameter -2\ncommand_parameter -3", "")), "-3 -c\n");
}

TEST_F(ProgramTest, AFailureGivesTheStatusAndTheStartOfTheMessage) {
  EXPECT_THAT(run("echo 'no such option' >&2; exit 3", "", log_lines(mib)),
              FailsWith(ErrorKind::io, "gzip exited with status 3: no such option"));
  EXPECT_THAT(run("cat; kill -9 $$"), FailsWith(ErrorKind::io, "gzip died of signal 9"));
}

TEST_F(ProgramTest, SuccessWithoutReadingTheWholeChunkIsAFailure) {
  for (const std::size_t size : {10UL, mib}) {
    EXPECT_THAT(run("echo 'version 1'", "", log_lines(size)),
                FailsWith(ErrorKind::io, "without reading all its input"));
  }
}

TEST_F(ProgramTest, OneThatHangsIsKilled) {
  for (const char* script : {"sleep 1000", "cat; exec >&- 2>&-; sleep 1000",
                             "while sleep 0.01; do echo busy >&2; done"}) {
    EXPECT_THAT(run(script, "command_timeout 0.2"),
                FailsWith(ErrorKind::io, "no progress for 0.2 s (command_timeout)"));
  }
}

TEST_F(ProgramTest, OneThatFloodsItsStandardErrorIsKilledAndQuotedBriefly) {
  const auto output = run("yes complaint >&2");
  ASSERT_THAT(output, FailsWith(ErrorKind::io, "bytes of errors: complaint"));
  EXPECT_LT(output.error().message.size(), 1000);
}

TEST_F(ProgramTest, ItInheritsNoDescriptor) {
  const Descriptor open_file(::fcntl(STDERR_FILENO, F_DUPFD, 77));
  const auto script = fmt::format("cat; test -e /proc/$$/fd/{} || echo closed", open_file.get());
  EXPECT_EQ(must(run(script)), "events\nclosed\n");
}

TEST_F(ProgramTest, SignalsThatWeBlockOrIgnoreStillReachIt) {
  sigset_t blocked;
  ::sigemptyset(&blocked);
  ::sigaddset(&blocked, SIGUSR1);
  ::pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  for (const int number : {SIGUSR1, SIGPIPE}) {
    EXPECT_THAT(run(fmt::format("cat; kill -{} $$", number)),
                FailsWith(ErrorKind::io, fmt::format("died of signal {}", number)));
  }
  std::signal(SIGPIPE, handler);
  ::pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
}

TEST_F(ProgramTest, OnlyAProgramWithNoFallbackIsNeededAtStartUp) {
  const ScopedVariable no_programs("PATH", folder.path());
  EXPECT_THAT(read_object_format(section("match", "store_as lzo")),
              FailsWith(ErrorKind::invalid, "'lzop', which is not in PATH"));
  EXPECT_TRUE(compressed(object_format("store_as zstd").compress, "text"));

  const ObjectFormat gzip = object_format("store_as gzip_command");
  EXPECT_THAT(compressed(gzip.compress, "text"), FailsWith(ErrorKind::io, "not in PATH"));
  EXPECT_EQ(must(decompressed(Encoding::gzip, must(compressed(gzip.fallback, "text")))), "text");
}

TEST(CompressionManual, ListsTheOptionsWithTheirDefaults) {
  EXPECT_THAT(describe_object_format().table, HasSubstr("| `command_timeout` | time | `5m` |"));
}

}  // namespace
}  // namespace gcsink::test
