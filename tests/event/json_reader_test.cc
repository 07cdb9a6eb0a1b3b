#include "event/json_reader.h"

#include "support/results.h"
#include "support/samples.h"

namespace gcsink::test {
namespace {

TEST(JsonReader, GivesTheSameBytesAsAnotherEncoder) {
  constexpr std::string_view json =
      R"({"z":[1,-200,18446744073709551615,0.1,true,null],"a":{"":"\u00e9\n\ud83d\ude00"}})";
  Bytes out;
  must(JsonReader().append(json, 2, out));
  EXPECT_EQ(out.view(), packed(json));
}

TEST(JsonReader, KeepsTheDigitsOfAHugeInteger) {
  Bytes out;
  must(JsonReader().append("[123456789012345678901234567890]", 1, out));
  EXPECT_EQ(out.view(), packed(R"(["123456789012345678901234567890"])"));
}

TEST(JsonReader, AppendsNothingOnAnError) {
  JsonReader reader;
  Bytes out("before");
  EXPECT_THAT(reader.append("[[[]]]", 2, out), FailsWith(ErrorKind::too_large, "2 levels"));
  for (const char* json : {"", "{", "{} {}", "\"\xFF\""}) {
    EXPECT_THAT(reader.append(json, 2, out), FailsWith(ErrorKind::invalid, "bad JSON"));
  }
  EXPECT_EQ(out.view(), "before");
}

}  // namespace
}  // namespace gcsink::test
