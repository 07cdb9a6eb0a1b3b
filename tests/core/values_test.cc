#include <cmath>

#include "core/msgpack.h"
#include "core/ruby_value.h"
#include "core/text.h"
#include "support/results.h"
#include "support/samples.h"
#include "support/scratch.h"

namespace gcsink::test {
namespace {

using namespace std::string_literals;

std::string repacked(std::string_view value) {
  Bytes out;
  append_repacked(value, out);
  return std::string(out.view());
}

std::string as_text(std::string_view value) {
  Bytes out;
  append_as_text(value, out);
  return std::string(out.view());
}

TEST(Msgpack, IntegersAtEveryBoundaryAgreeWithAnotherEncoder) {
  for (int bits = 0; bits < 63; ++bits) {
    const std::int64_t power = std::int64_t{1} << bits;
    for (const std::int64_t value : {power - 1, power, -power, -power - 1}) {
      Bytes out;
      MsgpackWriter(out).integer(value);
      EXPECT_EQ(out.view(), packed(std::to_string(value)));
      EXPECT_EQ(MsgpackReader(out.view()).next().integer(), value);
    }
  }
  EXPECT_EQ(MsgpackReader(packed("18446744073709551615")).next().number, UINT64_MAX);
}

TEST(Msgpack, LengthsAtEveryBoundaryAgreeWithAnotherEncoder) {
  for (const std::size_t size : {0, 15, 16, 31, 32, 255, 256, 65535, 65536}) {
    const std::string text(size, 'x');
    std::string json = "[\"" + text + '"';
    Bytes out;
    MsgpackWriter writer(out);
    writer.array(std::max(size, 1UL));
    writer.string(text);
    for (std::size_t i = 1; i < size; ++i, json += ",null") writer.nil();
    EXPECT_TRUE(out.view() == packed(json + "]")) << size;
    EXPECT_TRUE(repacked(out.view()) == out.view()) << size;
  }
}

TEST(Msgpack, ExtensionsOfAnyLengthReadBack) {
  for (const std::size_t size : {0, 1, 2, 3, 4, 8, 16, 17, 256, 65536}) {
    Bytes out;
    MsgpackWriter(out).extension(-5, std::string(size, 'x'));
    MsgpackReader reader(out.view());
    const Token token = reader.next();
    EXPECT_EQ(token.extension_type, -5);
    EXPECT_EQ(token.bytes.size(), size);
    EXPECT_TRUE(reader.at_end());
  }
}

TEST(Msgpack, EveryTruncationOfAValueIsRefused) {
  const std::string whole = packed(
      fmt::format(R"({{"a":[0.1,-300,70000,"{}"],"b":{{"c":null}}}})", std::string(40, 'x')));
  EXPECT_EQ(must(MsgpackReader(whole + "more").checked_value(2).transform(&std::string_view::size)),
            whole.size());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::vector<char> cut(whole.data(), whole.data() + size);
    EXPECT_THAT(MsgpackReader({cut.data(), size}).checked_value(2),
                FailsWith(ErrorKind::invalid, "truncated"));
  }
}

TEST(Msgpack, AnIncompleteTokenSaysWhatItNeedsAndStaysPut) {
  MsgpackReader reader("\xDA\x01\x02xy");
  const Token token = reader.next();
  EXPECT_EQ(token.type, Token::Type::incomplete);
  EXPECT_EQ(token.number, 3 + 0x102);
  EXPECT_EQ(reader.rest().size(), 5);
}

TEST(Msgpack, DepthReservedBytesAndFalseCountsAreRefused) {
  EXPECT_THAT(MsgpackReader("\x91\x91\x90").checked_value(2), FailsWith(ErrorKind::too_large, "2"));
  EXPECT_THAT(MsgpackReader("\x91\xC1").checked_value(2), FailsWith(ErrorKind::invalid, ""));
  EXPECT_THAT(MsgpackReader("\xDF\xFF\xFF\xFF\xFF").checked_value(2),
              FailsWith(ErrorKind::invalid, ""));
}

TEST(Msgpack, TheLastOfRepeatedKeysIsFound) {
  EXPECT_EQ(find_in_map("\x83\xA1k\x01\x91\xA1k\x02\xA1k\x03", "k"), "\x03");
  EXPECT_EQ(find_in_map(packed(R"({"a":{"k":1}})"), "k"), std::nullopt);
}

TEST(RubyValues, RepackingShortensAndMergesAtEveryDepth) {
  EXPECT_EQ(repacked("\x92\xD1\0\x05\x83\xA1x\x01\xA1y\x02\xD9\x01x\x03"s),
            packed(R"([5,{"x":3,"y":2}])"));
}

TEST(RubyValues, AnEventTimeIsItsSecondsExceptWhenInspected) {
  const ScopedVariable zone("TZ", "JST-9");
  const std::string time = "\xD7\0\0\0\0\x3C\0\0\0\x05"s;
  EXPECT_EQ(repacked(time), packed("60"));
  EXPECT_EQ(as_text(time), "60");
  EXPECT_EQ(as_text('\x91' + time), "[1970-01-01 09:01:00.000000005 +0900]");
}

TEST(RubyValues, ContainersAreInspectedAndScalarsAreNot) {
  EXPECT_EQ(as_text(packed("null")), "");
  EXPECT_EQ(as_text(packed(R"("é\"")")), "é\"");
  EXPECT_EQ(as_text(packed(R"({"a":[null,true,-1,{}],"é🦊":"\"\u001b\u0001#{x}#a"})")),
            R"({"a"=>[nil, true, -1, {}], "\u00E9\u{1F98A}"=>"\"\e\u0001\#{x}#a"})");
  EXPECT_EQ(as_text("\x92\xC4\x02\xC3\xA9\xA1\xFF"), R"(["\xC3\xA9", "\xFF"])");
}

TEST(RubyValues, FloatsAreSpelledAsByRuby) {
  for (const char* spelling :
       {"0.0", "-0.0", "100.0", "0.0001", "1.0e-05", "-2.5e-10", "0.30000000000000004",
        "123456789012345.0", "1.0e+15", "1234567890123456.8", "9.007199254740992e+15", "5.0e-324",
        "-1.7976931348623157e+308", "-0.00012345678901234567", "NaN", "-Infinity"}) {
    Bytes out;
    append_real(std::strtod(spelling, nullptr), out);
    EXPECT_EQ(out.view(), spelling);
  }
}

TEST(RubyValues, DecimalsAndTheirNeighboursGetTheShortestDigits) {
  for (std::int64_t digits = 1; digits < 1'000'000'000'000'000; digits += digits / 500 + 1) {
    for (const double scale : {1.0, -1e2, 1e6, 1e7}) {
      const double decimal = static_cast<double>(digits) / scale;
      for (const double value : {decimal, std::nextafter(decimal, 0.0)}) {
        if (std::abs(value) < 1e-4) continue;
        const std::string shortest = fmt::to_string(value);
        Bytes out;
        append_real(value, out);
        ASSERT_EQ(out.view(), shortest.contains('.') ? shortest : shortest + ".0");
      }
    }
  }
}

TEST(Text, EncodingsReadBackAndRefuseOtherText) {
  EXPECT_EQ(to_hex("\0\xFF"s), "00ff");
  EXPECT_EQ(from_hex("00Ff"), "\0\xFF"s);
  EXPECT_EQ(from_hex("0g"), std::nullopt);
  EXPECT_EQ(from_hex("abc"), std::nullopt);
  EXPECT_EQ(to_base64("ab"), "YWI=");
  EXPECT_EQ(from_base64("YWI="), "ab");
  EXPECT_EQ(from_base64("Y!I="), std::nullopt);
}

TEST(Text, PrintableEscapesControlsAndBadBytesOnly) {
  EXPECT_EQ(printable("é🦊\n\x1B\xC2\x85\xFF\xE3\x81"), R"(é🦊\x0A\x1B\xC2\x85\xFF\xE3\x81)");
}

}  // namespace
}  // namespace gcsink::test
