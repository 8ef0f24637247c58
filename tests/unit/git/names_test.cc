// Addresses, refs, version ranges and options: all that is checked before any I/O.
#include <gtest/gtest.h>

#include "internal/git/address.h"
#include "internal/git/pool.h"
#include "internal/git/semver.h"
#include "tests/support/result_matchers.h"

namespace flux::git {
namespace {

using test::Fails;
using test::Must;
using Pairs = std::initializer_list<std::pair<const char*, const char*>>;

TEST(Address, IsNormalised) {
  for (const auto& [given, expected] : Pairs{
           {"git@github.com:org/repo.git", "ssh://git@github.com/org/repo.git"},
           {"example.com:/srv/a b.git", "ssh://example.com/srv/a%20b.git"},
           {"git@[::1]:~me/repo", "ssh://git@[::1]/~me/repo"},
           {"git@host:2222/repo", "ssh://git@host/2222/repo"},
           {"ssh://APKA@host:7999/scm/r.git", "ssh://APKA@host:7999/scm/r.git"},
           {" HTTPS://me:secret@host/r\r\n", "https://me@host/r"},
       }) {
    EXPECT_EQ(Must(ParseAddress(given)).ToString(), expected);
  }
}

TEST(Address, FaultsAreNamedWithoutQuotingIt) {
  for (const auto& [given, words] : Pairs{{"", "scheme"},
                                          {"github.com/org/secret", "scheme"},
                                          {"git://host/secret", "not supported"},
                                          {"https://host/r?token=secret", "query"},
                                          {"ssh://me:secret@host", "no path"},
                                          {"git@host:a\nsecret", "control character"}}) {
    const auto result = ParseAddress(given);
    ASSERT_TRUE(Fails(result, ErrorCode::kInvalid, words)) << given;
    EXPECT_FALSE(result.error().message.contains("secret"));
  }
}

TEST(BranchName, FollowsGitsRules) {
  for (const char* good : {"main", "a/b.c", "1.0", "true", "ü", "a@b", "a-"}) {
    EXPECT_TRUE(CheckBranchName(good)) << good;
  }
  for (const char* bad : {"", "-x", "HEAD", "@", "a b", "a:b", "a..b", "a/", "/a", "a//b", "a.",
                          "a/.b", "a.lock/b", "a@{1}", "a\nb", "a*", "a\\b"}) {
    EXPECT_TRUE(Fails(CheckBranchName(bad), ErrorCode::kInvalid, "not a valid branch")) << bad;
  }
  EXPECT_TRUE(CheckBranchName(std::string(1024, 'a')));
  EXPECT_TRUE(Fails(CheckBranchName(std::string(1025, 'a')), ErrorCode::kInvalid, "longer"));
  EXPECT_TRUE(CheckRefPrefix("refs/pull/1/"));
  EXPECT_TRUE(Fails(CheckRefPrefix("refs/a..b"), ErrorCode::kInvalid, "no ref can start"));
}

Refs Tags() {
  Refs refs = {{"refs/heads/v9.0.0", ""}};
  for (const char* tag : {"0.0.3", "0.0.4", "v0.2.3", "v0.2.9", "v0.3.0", "v1.2.0", "v1.2.10",
                          "v1.2.9", "v1.3.0+build", "2.0.0", "v2.1.0-rc.2", "v2.1.0-rc.10",
                          "v2.1.0-1", "v3", "v3.1", "3.x.0", "latest"}) {
    refs[TagRef(tag)] = "";
  }
  return refs;
}

TEST(Semver, ChoosesTheHighestTagInRange) {
  for (const auto& [range, tag] : Pairs{
           {"*", "2.0.0"},
           {">=1.0.0-0", "v2.1.0-rc.10"},
           {"1.2.9", "v1.2.9"},
           {">=2.1.0-0 <2.1.0-a", "v2.1.0-1"},
           {"1.2", "v1.2.10"},
           {">=1.0.0-0, <3", "v2.1.0-rc.10"},
           {"1.x", "v1.3.0+build"},
           {"= v1.3.0", "v1.3.0+build"},
           {"~1.2.3", "v1.2.10"},
           {"~> 1", "v1.3.0+build"},
           {"~0.0.0", "2.0.0"},
           {"^1.2.0", "v1.3.0+build"},
           {"^0.2.3", "v0.2.9"},
           {"^0.0.3", "0.0.3"},
           {"^0.0", "0.0.4"},
           {"^0", "v0.3.0"},
           {"<1.2", "v0.3.0"},
           {"<=1.2", "v1.2.10"},
           {"!=2.x", "v1.3.0+build"},
           {"1.2.x !=1.2.10", "v1.2.9"},
           {"0.1 - 1.2", "v1.2.10"},
           {"0.2.x || 0.0.x", "v0.2.9"},
       }) {
    EXPECT_EQ(HighestTagInRange(Tags(), range).value_or("none"), TagRef(tag)) << range;
  }
  for (const char* range : {">2", "3.x", ">1.2 <1.3"}) {
    EXPECT_TRUE(Fails(HighestTagInRange(Tags(), range), ErrorCode::kNotFound, range));
  }
  for (const char* range : {"", "latest", ">", "1.2.3.4", "1 ||", "1,", ">=1<2"}) {
    EXPECT_TRUE(Fails(HighestTagInRange(Tags(), range), ErrorCode::kInvalid, "not a semver range"))
        << range;
  }
  EXPECT_TRUE(Fails(HighestTagInRange({}, std::string(513, '1')), ErrorCode::kInvalid, "longer"));
}

TEST(Semver, CountsTheTagsThatSourceControllerDoes) {
  const Refs refs = {
      {TagRef("2023.12.31"), ""}, {TagRef("2024.01.05"), ""}, {TagRef("2025.1"), ""}};
  EXPECT_EQ(Must(HighestTagInRange(refs, ">=2023")), TagRef("2024.01.05"));
}

TEST(Pool, GivesTheSameRemoteForTheSameOptions) {
  Pool pool("");
  Access access{.url = Must(ParseAddress("https://127.0.0.1/r"))};
  const auto first = Must(pool.Open(access));
  EXPECT_EQ(Must(pool.Open(access)), first);
  access.http.password = Secret("another");
  EXPECT_NE(Must(pool.Open(access)), first);
}

TEST(Pool, RefusesPartialOrContradictorySettings) {
  Pool pool("");
  const Url https = Must(ParseAddress("https://127.0.0.1/r"));
  const Url ssh = Must(ParseAddress("ssh://127.0.0.1:2222/r"));
  const Secret x("x");
  for (const auto& [access, words] : std::vector<std::pair<Access, const char*>>{
           {{https, {.password = x, .bearer_token = x}}, "only one of"},
           {{https, {.bearer_token = Secret("a\nb")}}, "line break"},
           {{https, {.github_app = GitHubApp{.app_id = "1"}}}, "GitHub App needs"},
           {{https, {.certificate_authority = "ca.crt"}}, "CA certificate"},
           {{ssh, {}, {.private_key = Secret("~/.ssh/id_rsa")}}, "not its path"},
           {{ssh, {}, {.host_key_algorithms = {"rsa"}}}, "\"rsa\" is not a supported"},
           {{ssh, {}, {.known_hosts = "# none"}}, "no key for [127.0.0.1]:2222"},
           {{ssh, {}, {}, Secret("ftp://127.0.0.1")}, "proxy's scheme"},
       }) {
    EXPECT_TRUE(Fails(pool.Open(access), ErrorCode::kInvalid, words));
  }
  for (const auto& [committer, words] : std::vector<std::pair<Committer, const char*>>{
           {{.name = "a\nparent 1"}, "author's name"},
           {{.email = "<a@b>"}, "author's email"},
           {{.openpgp_key_id = "ABCD"}, "would not be signed"},
           {{.openpgp_passphrase = x}, "would not be signed"},
           {{.ssh_signing_passphrase = x}, "would not be signed"},
           {{.openpgp_key_ring = x, .ssh_signing_key = x}, "not both"},
       }) {
    EXPECT_TRUE(Fails(pool.Open({https}, committer), ErrorCode::kInvalid, words));
  }
}

}  // namespace
}  // namespace flux::git
