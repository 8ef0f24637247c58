#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "internal/document/json.h"
#include "internal/document/limits.h"
#include "internal/document/merge_patch.h"
#include "internal/document/yaml.h"
#include "tests/support/result_matchers.h"

namespace flux::document {
namespace {

using test::Fails;
using test::Must;
using Pair = std::pair<std::string, std::string>;
constexpr ErrorCode kInvalid = ErrorCode::kInvalid;

std::string Repeat(std::string_view text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

std::string Nested(size_t depth) { return Repeat("[", depth) + Repeat("]", depth); }

std::string YamlAsJson(std::string_view yaml, const YamlOptions& options = {}) {
  return ToJson(Node::List(Must(ParseYaml(yaml, "f", options))));
}

TEST(Json, KeepsOrderAndTheSpellingOfNumbers) {
  const std::string text = R"({"b":[1,1.50,18446744073709551616,null,true],"a":"é\n\u0000"})";
  EXPECT_EQ(ToJson(Must(ParseJson("\uFEFF " + text + "\r\n"))), text);
}

TEST(Json, LastOfARepeatedKeyWins) {
  EXPECT_EQ(ToJson(Must(ParseJson(R"({"a":1,"b":2,"a":3})"))), R"({"a":3,"b":2})");
}

TEST(Json, RefusesBadTextWithoutQuotingIt) {
  for (const std::string& text :
       {std::string(), {"{\"secret\""}, {"[secret]"}, {"\"\xFF\""}, {"1 2"}, {"1\0secret", 8}}) {
    const Result<Node> parsed = ParseJson(text);
    ASSERT_TRUE(Fails(parsed, kInvalid, "offset")) << text;
    EXPECT_FALSE(parsed.error().message.contains("secret"));
  }
}

TEST(Writers, ReplaceBytesThatAreNotUtf8) {
  EXPECT_EQ(ToJson("a\xFF\xC3"), "\"a\uFFFD\uFFFD\"");
  EXPECT_EQ(ToYaml(Node::Map({{"k", "a\xFF"}})), "k: a\uFFFD\n");
}

TEST(Yaml, ReadsValues) {
  for (const auto& [yaml, json] : {
           Pair{"", "[]"},
           {"---\n# nothing\n---\na: 1\n---\n- b\n", R"([{"a":1},["b"]])"},
           {"\uFEFFa: |\r\n  x\r\n  y\r\n", R"([{"a":"x\ny\n"}])"},
           {"[0x10, 010, 1_0, 1.0, 1e-7, True, yes, ~, '1', 2001-01-01]",
            R"([[16,8,10,1,1e-7,true,"yes",null,"1","2001-01-01"]])"},
           {"{a: &x {k: 1, l: 1}, b: {<<: *x, k: 2}}",
            R"([{"a":{"k":1,"l":1},"b":{"k":2,"l":1}}])"},
       }) {
    EXPECT_EQ(YamlAsJson(yaml), json);
  }
  EXPECT_EQ(YamlAsJson("[yes, Off, 'no']", {.rules = ScalarRules::kYaml11}),
            R"([[true,false,"no"]])");
}

TEST(Yaml, ErrorsGiveTheLine) {
  for (const auto& [yaml, words] : {
           Pair{"a: 1\nb: 'open\n", "from line 2"},
           {"a: 1\na: 2\n", "f:2: the key \"a\" is repeated"},
           {"a: 1\nb: \xFF\n", "f:2: invalid leading UTF-8"},
           {"\na: &x [*x]\n", "f:2: the alias *x"},
           {"a: {<<: 1}\n", "f:1: the merge key"},
           {"a:\n\tb: 1\n", "f:2: the line is indented with a tab"},
           {"[a]: 1\n", "f:1: a key must not be a list"},
           {"a: .inf\n", "f:1: .inf is not a number"},
           {",", "f:1: "},
       }) {
    EXPECT_TRUE(Fails(ParseYaml(yaml, "f"), kInvalid, words));
  }
}

TEST(Yaml, WritesAStreamInNaturalOrder) {
  const std::vector<Node> documents = {
      Must(ParseJson(R"({"aB":"yes","a10":[],"a2":{"k":[1234567.5]},"a_b":"kept\n\n"})")),
      Node::Map({{"last", "x\n\n"}})};
  EXPECT_EQ(ToYamlStream(documents),
            "a_b: |+\n  kept\n\na2:\n  k:\n  - 1.2345675e+06\na10: []\naB: \"yes\"\n---\nlast: "
            "|+\n  x\n\n");
}

TEST(Limits, Depth) {
  EXPECT_TRUE(ParseJson(Nested(kMaxDepth)));
  EXPECT_TRUE(ParseYaml(Nested(kMaxDepth), "f"));
  EXPECT_TRUE(Fails(ParseJson(Nested(kMaxDepth + 1)), kInvalid, "more than 256 deep"));
  EXPECT_TRUE(Fails(ParseYaml(Nested(kMaxDepth + 1), "f"), kInvalid, "more than 256 deep"));
  EXPECT_TRUE(Fails(ParseYaml("- &a " + Nested(kMaxDepth - 1) + "\n- [*a]", "f"), kInvalid,
                    "f:2: values are nested"));
}

TEST(Limits, Size) {
  EXPECT_TRUE(
      Fails(ParseYaml(std::string(kMaxYamlBytes + 1, ' '), "f"), kInvalid, "larger than 64 MiB"));
  // With the outer list, one value too many.
  const std::string row = "- [" + Repeat("a,", 999) + "]\n";
  EXPECT_TRUE(Fails(ParseYaml(Repeat(row, kMaxYamlValues / 1000), "f"), kInvalid,
                    "more than 4000000 values"));
}

TEST(Limits, Aliases) {
  // The anchor counts as one copy.
  const std::string values =
      "- &a [" + Repeat("a,", 999) + "]\n" + Repeat("- *a\n", kMaxAliasValues / 1000);
  EXPECT_TRUE(Fails(ParseYaml(values, "f"), kInvalid, "f:1001: aliases expand"));
  const std::string bytes =
      "- &a " + std::string(1 << 20, 'a') + "\n" + Repeat("- *a\n", kMaxAliasBytes >> 20);
  EXPECT_TRUE(Fails(ParseYaml(bytes, "f"), kInvalid, "f:65: aliases expand"));
}

TEST(MergePatch, MergesMapsAndReplacesTheRest) {
  Node target = Must(ParseJson(R"({"keep":1,"drop":1,"map":{"a":1},"list":[1,2],"text":"x"})"));
  ApplyMergePatch(
      target,
      Must(ParseJson(
          R"({"drop":null,"absent":null,"map":{"b":2},"list":[null],"text":{"a":null,"b":1}})")));
  EXPECT_EQ(ToJson(target), R"({"keep":1,"map":{"a":1,"b":2},"list":[null],"text":{"b":1}})");
}

TEST(MergePatch, HandlesALargeMap) {
  constexpr int kKeys = 100'000;
  std::string all;
  std::string odd;
  for (int i = 0; i < kKeys; ++i) {
    all += fmt::format("k{0}: {0}\n", i);
    if (i % 2 == 1) odd += fmt::format("k{}: null\n", i);
  }
  Node target = Must(ParseYaml(all, "f"))[0];
  ApplyMergePatch(target, Must(ParseYaml(odd, "f"))[0]);
  ASSERT_EQ(target.members().size(), kKeys / 2);
  EXPECT_EQ(target.members().back().value.AsInt(), kKeys - 2);
}

}  // namespace
}  // namespace flux::document
