#include "internal/oci/address.h"
#include "internal/oci/challenge.h"
#include "internal/oci/tags.h"
#include "internal/oci/transport.h"
#include "tests/support/result_matchers.h"

namespace flux::oci {
namespace {

using test::Fails;
using test::Must;
using Table = std::vector<std::pair<std::string, std::string>>;

TEST(Address, IsReadAsFluxReadsIt) {
  for (const auto& [url, meaning] : Table{
           {"oci://registry.test/org/app", "oci://registry.test/org/app"},
           {"oci://localhost:5000/app", "oci://localhost:5000/app"},
           {"oci://[::1]:5000/a/b_c.d-e", "oci://[::1]:5000/a/b_c.d-e"},
           {"oci://docker.io/app", "oci://index.docker.io/library/app"},
           {"oci://docker.io/org/app", "oci://index.docker.io/org/app"},
           {"oci://app", "oci://index.docker.io/library/app"},
           {"oci://localhost/app", "oci://index.docker.io/localhost/app"},
       }) {
    EXPECT_EQ(Must(ParseAddress(url)).ToString(), meaning);
  }
}

TEST(Address, RefusalNamesTheCauseAndNoCredential) {
  for (const auto& [url, cause] : Table{
           {"https://registry.test/app", "oci://HOST/REPOSITORY"},
           {"oci://", "no repository"},
           {"oci://registry.test", "no repository"},
           {"oci://registry.test/", "no repository"},
           {"oci:///app", "host"},
           {"oci://registry.test/app:v1", "a tag"},
           {"oci://registry.test/app@sha256:abc", "a digest"},
           {"oci://me:hunter2@registry.test/app", "credentials"},
           {"oci://me:a/hunter2@registry.test/app", "credentials"},
           {"oci://registry.test/Org/app", "lower case"},
           {"oci://registry.test/app?x=1", "only letters"},
           {"oci://registry.test/app\n", "only letters"},
           {"oci://registry.test/app/", "slash"},
           {"oci://registry.test/a/../b", "segment"},
           {"oci://registry.test/a", "2 to 255"},
           {"oci://registry.test/" + std::string(256, 'a'), "2 to 255"},
           {"oci://registry.test:0/app", "port"},
           {"oci://registry.test#x/app", "host"},
       }) {
    const Result<Address> address = ParseAddress(url);
    ASSERT_TRUE(Fails(address, ErrorCode::kInvalid, cause)) << url;
    EXPECT_FALSE(address.error().message.contains("hunter2"));
  }
}

TEST(Challenge, TheFirstThatIsKnownIsRead) {
  using enum Challenge::Scheme;
  for (const auto& [header, challenge] :
       std::vector<std::pair<std::string, std::optional<Challenge>>>{
           {R"(Bearer realm="https://a/t",service="s",scope="repository:x:pull,push")",
            Challenge{kBearer, "https://a/t", "s", "repository:x:pull,push"}},
           {R"(bearer  Service = s , REALM="a\"b")", Challenge{kBearer, "a\"b", "s"}},
           {"Basic", Challenge{kBasic}},
           {R"(Negotiate abc==, Digest realm="x, Bearer", Basic realm="y", Bearer realm="z")",
            Challenge{kBasic, "y"}},
           {R"(Bearer realm="unfinished)", Challenge{kBearer}},
           {"Negotiate", std::nullopt},
           {"", std::nullopt},
       }) {
    EXPECT_EQ(ParseChallenge(header), challenge) << header;
  }
}

TEST(Tags, TheHighestInRangeIsChosen) {
  const std::vector<std::string> tags = {"1.0.0",      "v1.0.0",      "1.1.0_b1",    "1.2-rc.1",
                                         "1.3",        "2.0.0-rc.01", "2.0.0-dev.1", "2.0.0-rc.1",
                                         "2024.01.05", "3.x.0",       "latest"};
  EXPECT_EQ(ChooseTag(tags, {.semver = "1.x"}, ""), "1.0.0");
  EXPECT_EQ(ChooseTag(tags, {.semver = "1.x", .semver_filter = "^v"}, ""), "v1.0.0");
  EXPECT_EQ(
      ChooseTag(tags, {.semver = "1.x"}, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"),
      "1.1.0_b1");
  EXPECT_EQ(ChooseTag(tags, {.semver = "~1.2.0-0"}, ""), "1.2-rc.1");
  EXPECT_EQ(ChooseTag(tags, {.semver = "^2.0.0-0"}, ""), "2.0.0-rc.1");
  EXPECT_EQ(ChooseTag(tags, {.semver = ">=0.0.0-0", .semver_filter = "dev"}, ""), "2.0.0-dev.1");
  EXPECT_EQ(ChooseTag(tags, {.semver = "*"}, ""), "2024.01.05");
  EXPECT_TRUE(Fails(ChooseTag(tags, {.semver = "3.x"}, ""), ErrorCode::kNotFound, "3.x"));
  EXPECT_TRUE(Fails(ChooseTag(tags, {.semver = "*", .semver_filter = "beta"}, ""),
                    ErrorCode::kNotFound, "beta"));
}

TEST(Tags, OnlyTheChoiceThatAppliesIsChecked) {
  EXPECT_TRUE(CheckRefChoice({}));
  EXPECT_TRUE(CheckRefChoice({.semver = "1.x", .tag = "a/b"}));
  EXPECT_TRUE(Fails(CheckRefChoice({.tag = "../x"}), ErrorCode::kInvalid, "not a tag"));
  EXPECT_TRUE(Fails(CheckRefChoice({.digest = "sha256:abc"}), ErrorCode::kInvalid, "not a digest"));
  EXPECT_TRUE(Fails(CheckRefChoice({.semver = "one"}), ErrorCode::kInvalid, "not a semver range"));
  EXPECT_TRUE(Fails(CheckRefChoice({.semver = "*", .semver_filter = "("}), ErrorCode::kInvalid,
                    "regular expression"));
}

TEST(Transport, ReferencesAreRelativeToTheRequest) {
  const Url base = Must(ParseUrl("https://a.test:1/v2/x/list?n=1"));
  for (const auto& [reference, url] : Table{
           {"https://me:pw@b.test/p?q=a:b", "https://b.test/p?q=a:b"},
           {"//b.test/p", "https://b.test/p"},
           {"/p?u=http://c", "https://a.test:1/p?u=http://c"},
           {"?last=b", "https://a.test:1/v2/x/list?last=b"},
           {"more?a=b:c", "https://a.test:1/v2/x/more?a=b:c"},
       }) {
    EXPECT_EQ(Must(ResolveReference(base, reference)).ToString(), url);
  }
  EXPECT_TRUE(Fails(ResolveReference(base, "ftp://b.test/"), ErrorCode::kFailed, "not an HTTP"));
}

TEST(Transport, InternalAddressesAreKnownInEitherNotation) {
  for (const char* host : {"127.0.0.2", "10.1.2.3", "172.31.0.1", "169.254.0.1", "0.0.0.0", "::1",
                           "::", "fd00::1", "fe80::1", "::ffff:10.0.0.1"}) {
    EXPECT_TRUE(IsInternalAddress({.host = host})) << host;
  }
  for (const char* host : {"192.0.2.1", "2001:db8::1", "::ffff:192.0.2.1", "localhost", "a.test"}) {
    EXPECT_FALSE(IsInternalAddress({.host = host})) << host;
  }
}

}  // namespace
}  // namespace flux::oci
