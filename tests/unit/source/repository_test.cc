#include "internal/source/repository.h"

#include <gtest/gtest.h>

#include <string>

#include "internal/base/encoding.h"
#include "tests/support/fake_git.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::source {
namespace {

using document::Node;
using test::AccessTo;
using test::ErrorText;
using test::Fails;
using test::FakeGit;
using test::Must;
using test::SourceObject;

// A line of known_hosts, whose Ed25519 key is `filler` repeated.
std::string HostKey(const std::string& host, char filler) {
  const std::string header("\0\0\0\x0bssh-ed25519\0\0\0\x20", 19);
  return host + " ssh-ed25519 " + Base64Encode(header + std::string(32, filler)) + "\n";
}

Node SecretWith(const std::string& known_hosts) {
  return Node::Map({{"data", Node::Map({{"known_hosts", Base64Encode(known_hosts)}})}});
}

TEST(Repository, PinsHostKeysFromTheFirstPlaceThatHasThem) {
  const std::string in_secret = HostKey("git.test", 'a');
  const std::string in_state = HostKey("git.test", 'b');
  const struct {
    const char* name;
    std::string configured;
    StoredHostKeys stored;
    std::string pin;
    const char* recorded;
  } cases[] = {
      {"the configuration", "configured", {SecretWith(in_secret), in_state}, "configured", ""},
      {"the Secret", "", {SecretWith(in_secret), in_state}, in_secret, ""},
      {"a Secret for another host",
       "",
       {SecretWith(HostKey("other.test", 'a')), in_state},
       in_state,
       "shown"},
      {"a Secret whose key is damaged",
       "",
       {SecretWith("git.test ssh-ed25519 ?"), in_state},
       "git.test ssh-ed25519 ?",
       ""},
      {"a missing Secret", "", {Node(), in_state}, in_state, "shown"},
      {"a first install", "", {Node()}, "", "shown"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeGit fake{{.push = AccessTo("ssh://git.test/fleet.git")}};
    fake.settings.push.ssh.known_hosts = each.configured;
    fake.ours().known_hosts = "shown";
    const Repository repository = fake.Open(each.stored);
    EXPECT_EQ(NeedsStoredHostKeys(fake.settings), each.configured.empty());
    EXPECT_EQ(fake.opened.at(0).ssh.known_hosts, each.pin);
    EXPECT_EQ(Must(repository.HostKeysToRecord(Context(), /*manages_secret=*/false)),
              each.recorded);
    EXPECT_EQ(Must(repository.HostKeysToRecord(Context(), /*manages_secret=*/true)), "");
  }
}

TEST(Repository, KeepsTheHostKeysOfTwoServersApart) {
  FakeGit fake{{.push = AccessTo("ssh://git.test/fleet.git"),
                .pull = AccessTo("ssh://git.test:2222/fleet.git")}};
  fake.ours().known_hosts = "push";
  fake.At("ssh://git.test:2222/fleet.git").known_hosts = "pull";
  const Repository repository = fake.Open();

  EXPECT_EQ(Must(repository.KnownHosts(Context(), *fake.settings.pull)), "pull");
  EXPECT_EQ(Must(repository.KnownHosts(Context(), AccessTo("ssh://git.test:22/other.git"))),
            "push");
  EXPECT_EQ(Must(repository.HostKeysToRecord(Context(), /*manages_secret=*/true)), "push");
}

TEST(Repository, ReadsItsBranchNowAndAtACommit) {
  FakeGit fake;
  fake.settings.branch = "dev";
  const std::string first = fake.ours().Push("main", {{"a", "1"}});
  const Repository repository = fake.Open();
  const Branch missing = Must(repository.ReadBranch(Context()));
  EXPECT_FALSE(missing.exists);
  EXPECT_EQ(missing.tip.id, first);

  fake.ours().Push("dev", {{"a", "2"}});
  EXPECT_EQ(Must(Must(repository.ReadBranch(Context())).tip.files->Read("a")), "2");
  EXPECT_EQ(Must(Must(repository.ReadBranchAt(Context(), first)).tip.files->Read("a")), "1");
  EXPECT_TRUE(Fails(repository.ReadBranchAt(Context(), "gone"), ErrorCode::kNotFound, "gone"));

  fake.ours().read_error = Error{ErrorCode::kUnavailable, "down"};
  EXPECT_EQ(ErrorText(repository.ReadBranch(Context())), "Cannot read the Git repository\ndown");
}

TEST(Repository, IsFollowedByEitherAddressOfItsBranch) {
  FakeGit fake;
  fake.settings.pull = AccessTo("http://inside.test/fleet.git");
  const Repository repository = fake.Open();
  EXPECT_TRUE(repository.IsFollowedBy(SourceObject("spec: {url: 'ssh://git@git.test/fleet'}")));
  EXPECT_TRUE(repository.IsFollowedBy(SourceObject("spec: {url: 'http://inside.test/fleet.git'}")));
  EXPECT_FALSE(repository.IsFollowedBy(SourceObject("spec: {url: 'https://git.test/other.git'}")));
  EXPECT_FALSE(repository.IsFollowedBy(SourceObject("spec: {ref: {tag: main}}")));
}

TEST(NeedsStoredHostKeys, HoldsIfOnlyTheClusterUsesSsh) {
  EXPECT_FALSE(NeedsStoredHostKeys({AccessTo("https://host/a")}));
  EXPECT_TRUE(NeedsStoredHostKeys({AccessTo("https://host/a"), AccessTo("ssh://host/a")}));
}

}  // namespace
}  // namespace flux::source
