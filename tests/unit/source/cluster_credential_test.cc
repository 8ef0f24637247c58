#include "internal/source/cluster_credential.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "tests/support/fake_git.h"
#include "tests/support/messages.h"

namespace flux::source {
namespace {

using test::AccessTo;
using test::ErrorText;
using test::FakeGit;
using test::Must;
using test::Phrases;
using test::Says;
using test::TextOf;

std::string Pem(const char* label, const std::string& body) {
  return fmt::format("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", label, body);
}

// An Ed25519 key in PKCS #8, whose bytes are all zero.
std::string ZeroKey() { return Pem("PRIVATE KEY", "MC4CAQAwBQYDK2VwBCIEI" + std::string(43, 'A')); }

git::Access SshWith(const std::string& key) {
  git::Access access = AccessTo("ssh://git.test/fleet.git");
  access.ssh.private_key = Secret(key);
  return access;
}

git::GitHubApp App(const char* id) { return {id, "8", Secret(ZeroKey())}; }

TEST(CredentialsForCluster, GivesOneKindOfHttpCredential) {
  const struct {
    git::Access access;
    const char* fields;  // the user name, the password, the token and the App's ID
  } cases[] = {
      {AccessTo("https://host/a"), "///"},
      {AccessTo("https://me:pw@host/a"), "me/pw//"},
      {AccessTo("https://me:pw@host/a", {"robot", Secret("set")}), "robot/set//"},
      {AccessTo("https://me:pw@host/a", {.bearer_token = Secret("token\n")}), "//token/"},
      {AccessTo("https://me:pw@host/a", {.github_app = App(" 7\n")}), "///7"},
  };
  for (const auto& each : cases) {
    FakeGit fake;
    fake.settings.pull = each.access;
    const manifests::SourceCredentials found = Must(CredentialsForCluster(Context(), fake.Open()));
    EXPECT_EQ(fmt::format("{}/{}/{}/{}", found.username, found.password.Reveal(),
                          found.bearer_token.Reveal(), found.github_app_id),
              each.fields);
  }
}

TEST(CredentialsForCluster, GivesAnSshKeyWithItsPublicHalfAndTheHostKeys) {
  FakeGit fake{{.push = SshWith(ZeroKey())}};
  fake.ours().known_hosts = "git.test key\n";
  const manifests::SourceCredentials found = Must(CredentialsForCluster(Context(), fake.Open()));
  EXPECT_TRUE(Says(found.identity.Reveal(), {"MC4CAQAw"}));
  EXPECT_TRUE(found.identity_pub.starts_with("ssh-ed25519 "));
  EXPECT_TRUE(found.known_hosts.starts_with("git.test key"));
}

TEST(CredentialsForCluster, RefusesWhatSourceControllerCannotUse) {
  const struct {
    git::Access access;
    const char* refusal;
  } cases[] = {
      {AccessTo("https://host/a", {.password = Secret("hunter2")}), "would have no user name"},
      {SshWith(""), "would have no SSH key"},
      {AccessTo("https://host/a", {.github_app = App("Iv23li")}), "app_id must be a number"},
      {SshWith("hunter2"), "Invalid SSH key"},
  };
  for (const auto& each : cases) {
    FakeGit fake{{.push = each.access}};
    EXPECT_TRUE(Says(ErrorText(CredentialsForCluster(Context(), fake.Open())), {each.refusal},
                     {"hunter2"}));
  }
}

TEST(TryClusterCredential, WarnsOnlyIfThePullAddressIsOutOfReach) {
  const struct {
    std::optional<Error> error;
    Phrases refusal;
    Phrases warning;
  } cases[] = {
      {},
      {Error{ErrorCode::kUnauthenticated, "401"},
       {"refuses the cluster's credential", "git.pull: 401"}},
      {Error{ErrorCode::kUnavailable, "no route"}, {}, {"was not tried", "no route"}},
      {Error{ErrorCode::kProxyRefused, "403"}, {}, {"was not tried"}},
      {Error{ErrorCode::kDeadlineExceeded, "timed out"}, {}, {"was not tried"}},
  };
  for (const auto& each : cases) {
    FakeGit fake;
    fake.settings.pull = AccessTo("https://inside.test/a");
    fake.At("https://inside.test/a").read_error = each.error;
    const Result<Warnings> tried = TryClusterCredential(Context(), fake.Open());
    EXPECT_TRUE(Says(ErrorText(tried), each.refusal));
    EXPECT_TRUE(Says(TextOf(tried.value_or(Warnings())), each.warning));
  }
}

TEST(TryClusterCredential, TriesThePushCredentialOnlyIfFluxGetsLessOfIt) {
  git::Access with_agent = SshWith("key");
  with_agent.ssh.agent = true;
  const struct {
    git::Access push;
    Phrases refusal;
  } cases[] = {
      {AccessTo("https://me:pw@host/a")},
      {SshWith("key")},
      {AccessTo("https://token@host/a"), {"a user name with no password"}},
      {with_agent, {"ssh-agent"}},
  };
  for (const auto& each : cases) {
    FakeGit fake{{.push = each.push}};
    fake.ours().read_error = Error{ErrorCode::kUnavailable, "down"};
    EXPECT_TRUE(Says(ErrorText(TryClusterCredential(Context(), fake.Open())), each.refusal));
  }
}

}  // namespace
}  // namespace flux::source
