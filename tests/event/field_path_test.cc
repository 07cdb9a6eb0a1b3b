#include "event/field_path.h"

#include "support/results.h"
#include "support/samples.h"

namespace gcsink::test {
namespace {

std::optional<std::string> field(std::string_view path) {
  const std::string record = packed(R"({"a":{"b":[1,{"c":2},3],"x.y z":4},"a.b":5,"$k":6})");
  return std::optional<std::string>(must(FieldPath::parse(path)).find(record));
}

TEST(FieldPaths, APlainKeyIsTakenWhole) {
  EXPECT_EQ(field("a.b"), packed("5"));
  EXPECT_EQ(field("$k"), packed("6"));
}

TEST(FieldPaths, DotsAndBracketsLeadIntoMapsAndArrays) {
  EXPECT_EQ(field("$.a.b[1].c"), packed("2"));
  EXPECT_EQ(field("$.a.b[1]"), packed(R"({"c":2})"));
  EXPECT_EQ(field("$.a.b[-1]"), packed("3"));
  EXPECT_EQ(field("$['a']['x.y z']"), packed("4"));
  EXPECT_EQ(field(R"($["a"]["b"][0])"), packed("1"));
}

TEST(FieldPaths, APathThatLeadsNowhereFindsNothing) {
  for (const char* path : {"none", "$.a.b[3]", "$.a.b[-4]", "$.a[0]", "$.a.b.c", "$.a.b[0].c"}) {
    EXPECT_EQ(field(path), std::nullopt) << path;
  }
}

TEST(FieldPaths, BadSyntaxIsRefused) {
  for (const char* path : {"$.", "$.a..b", "$.a b", "$.a[", "$.a[x]", "$['a'", "$[']", "$.a[0]b"}) {
    EXPECT_THAT(FieldPath::parse(path).transform([](auto&&) {}),
                FailsWith(ErrorKind::invalid, path));
  }
}

}  // namespace
}  // namespace gcsink::test
