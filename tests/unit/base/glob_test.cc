#include "internal/base/glob.h"

#include <gtest/gtest.h>

#include <string>

namespace flux {
namespace {

TEST(Glob, MatchesTheWholeText) {
  EXPECT_TRUE(MatchesGlob("*.y?ml", ".a/b.yaml"));
  EXPECT_TRUE(MatchesGlob("[a-c][!0-9]\\*", "bx*"));
  EXPECT_FALSE(MatchesGlob("a\\*", "ab"));
  EXPECT_FALSE(MatchesGlob("*.yaml", "a.yaml.bak"));
  EXPECT_FALSE(MatchesGlob("a", "A"));
}

TEST(Glob, ReadsSetsAsAShellDoes) {
  const struct {
    const char* pattern;
    const char* matching;
    const char* other;
  } cases[] = {
      {"[]a]", "]", "b"},          {"[^a]", "b", "a"},  {"[a-]", "-", "b"},
      {R"([a\]])", "]", "\\"},     {"[ab", "[ab", "a"}, {"[*]", "*", "a"},
      {"a*b*c", "abbcbc", "abcb"}, {"**", "", nullptr}, {"", "", "a"},
      {R"(\[a])", "[a]", "a"},
  };
  for (const auto& [pattern, matching, other] : cases) {
    EXPECT_TRUE(MatchesGlob(pattern, matching)) << pattern;
    EXPECT_FALSE(other != nullptr && MatchesGlob(pattern, other)) << pattern;
  }
  EXPECT_FALSE(MatchesGlob("a\\", "a\\"));
}

TEST(Glob, ManyStarsDoNotMultiplyTheWork) {
  std::string pattern;
  for (int i = 0; i < 100; ++i) pattern += "*a";
  EXPECT_FALSE(MatchesGlob(pattern + "b", std::string(10'000, 'a')));
}

}  // namespace
}  // namespace flux
