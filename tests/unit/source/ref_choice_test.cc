#include "internal/source/ref_choice.h"

#include <gtest/gtest.h>

#include "tests/support/objects.h"

namespace flux::source {
namespace {

using document::Node;
using test::FromYaml;
using test::SourceObject;

Node Following(const char* ref) { return FromYaml(fmt::format("spec: {{ref: {{{}}}}}", ref)); }

TEST(RefChoice, FollowsSourceControllersPrecedence) {
  const struct {
    const char* ref;
    const char* text;
    const char* full_name;
    bool is_main = false;
  } cases[] = {
      {"", "branch \"master\"", "refs/heads/master"},
      {"branch: main, tag: ''", "branch \"main\"", "refs/heads/main", true},
      {"branch: main, semver: 1.x", "the newest tag in range \"1.x\"", "1.x"},
      {"semver: 1.x, tag: main", "tag \"main\"", "refs/tags/main"},
      {"tag: v1, name: refs/heads/main", "ref \"refs/heads/main\"", "refs/heads/main", true},
      {"name: refs/heads/main, commit: abc", "commit \"abc\"", "abc"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.ref);
    const RefChoice choice = RefChoice::Of(Following(each.ref));
    EXPECT_EQ(choice.ToString(), each.text);
    EXPECT_EQ(choice.FullName(), each.full_name);
    EXPECT_EQ(choice.IsBranch("main"), each.is_main);
  }
}

TEST(FollowSameRef, IgnoresAFieldThatIsOutranked) {
  EXPECT_TRUE(FollowSameRef(Following("tag: v1, branch: a"), Following("tag: v1")));
  EXPECT_FALSE(FollowSameRef(Following("tag: v1"), Following("branch: v1")));
  EXPECT_FALSE(FollowSameRef(SourceObject(), SourceObject("spec: {url: 'https://other.test/a'}")));
}

TEST(RepositoryKey, IsTheSameForEachAddressOfARepository) {
  for (const char* address :
       {"https://me:pw@Host/Org/a.git/", "ssh://git@host:2222/Org/a", "git@host:Org/a.git"}) {
    EXPECT_EQ(RepositoryKey(address), "host/Org/a") << address;
  }
  EXPECT_EQ(RepositoryKey("${url}"), "${}");
  EXPECT_EQ(RepositoryKey("a password"), "an address that is not valid");
}

}  // namespace
}  // namespace flux::source
