#include "internal/source/git_settings.h"

#include <gtest/gtest.h>

#include "tests/support/fake_git.h"

namespace flux::source {
namespace {

using test::AccessTo;

TEST(SyncUrl, HasTheSshUserAndNoHttpLogin) {
  const struct {
    const char* address;
    const char* username;
    const char* url;
  } cases[] = {
      {"https://me:pw@host/a.git", "", "https://host/a.git"},
      {"ssh://host/a", "", "ssh://git@host/a"},
      {"ssh://APKA@host:2222/a", "git", "ssh://APKA@host:2222/a"},
      {"ssh://git@host/a", "deploy", "ssh://deploy@host/a"},
  };
  for (const auto& each : cases) {
    git::Access access = AccessTo(each.address);
    access.ssh.username = each.username;
    EXPECT_EQ(SyncUrl(access), each.url);
  }
}

TEST(IsAnonymous, HoldsOnlyIfTheClusterNeedsNoSecret) {
  EXPECT_TRUE(IsAnonymous(AccessTo("https://host/a")));
  EXPECT_FALSE(IsAnonymous(AccessTo("ssh://host/a")));
  EXPECT_FALSE(IsAnonymous(AccessTo("https://me:pw@host/a")));
  EXPECT_FALSE(IsAnonymous(AccessTo("https://host/a", {.certificate_authority = "pem"})));
}

TEST(GitSettings, ListsThePasswordsOfBothAddressesAndOfTheCommitter) {
  GitSettings settings{
      .push =
          AccessTo("https://me:a@host/a", {.password = Secret("b"), .bearer_token = Secret("c")}),
      .pull = AccessTo("ssh://host/a"),
      .committer = {.openpgp_passphrase = Secret("d"), .ssh_signing_passphrase = Secret("e")}};
  settings.pull->ssh.passphrase = Secret("f");
  for (const char* password : {"a", "b", "c", "d", "e", "f"}) {
    EXPECT_EQ(std::ranges::count(settings.Passwords(), Secret(password)), 1) << password;
  }
}

TEST(GitSettings, KnowsWhetherTheClusterLacksAnSshKey) {
  GitSettings settings{AccessTo("ssh://host/a")};
  EXPECT_TRUE(settings.cluster_lacks_ssh_key());
  settings.pull = AccessTo("https://host/a");
  EXPECT_FALSE(settings.cluster_lacks_ssh_key());
  settings.pull = settings.push;
  settings.pull->ssh.private_key = Secret("key");
  EXPECT_FALSE(settings.cluster_lacks_ssh_key());
}

}  // namespace
}  // namespace flux::source
