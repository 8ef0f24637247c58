#include "internal/source/found_credential.h"

#include <gtest/gtest.h>

#include <optional>

#include "internal/base/encoding.h"
#include "tests/support/fake_git.h"
#include "tests/support/objects.h"

namespace flux::source {
namespace {

using document::Node;
using test::FakeGit;
using test::FromYaml;
using test::Must;
using test::SourceObject;

Node SecretWith(const char* data) {
  Node secret = FromYaml(fmt::format("data: {{{}}}", data));
  for (Node::Member& entry : secret.Ensure("data").members())
    entry.value = Base64Encode(entry.value.text());
  return secret;
}

Node FetchFailed(const char* fields) {
  return SourceObject(fmt::format("status: {{conditions: [{{type: FetchFailed, {}}}]}}", fields));
}

TEST(HaveSameLogin, ComparesOnlyWhatLogsIn) {
  const Node secret = SecretWith("identity: key, known_hosts: a");
  EXPECT_TRUE(HaveSameLogin(secret, SecretWith(R"(identity: "key\r\n", known_hosts: b)")));
  EXPECT_FALSE(HaveSameLogin(secret, SecretWith("identity: other, known_hosts: a")));
  EXPECT_FALSE(HaveSameLogin(secret, SecretWith("identity: key, bearerToken: a")));
}

TEST(HasWorkingLogin, TriesTheLoginOnlyAtItsOwnServer) {
  constexpr const char* kBasic = "username: me, password: found";
  constexpr const char* kApp = "githubAppPrivateKey: key";
  constexpr const char* kSsh = "spec: {url: 'ssh://git.test/fleet.git'}";
  const Error forbidden{ErrorCode::kForbidden};
  const struct {
    const char* name;
    const char* secret;
    bool works;
    bool is_tried;
    const char* source = "";
    Node live = SourceObject();
    std::optional<Error> error;
  } cases[] = {
      {"a password", kBasic, true, true},
      {"a password, with no live source", kBasic, true, true, "", Node()},
      {"a key", "identity: key, password: found", true, true, kSsh, SourceObject(kSsh)},
      {"no login", "ca.crt: pem", false, false},
      {"a key for HTTPS", "identity: key", false, false},
      {"a password for SSH", kBasic, false, false, kSsh, SourceObject(kSsh)},
      {"a bad URL", kBasic, false, false, "spec: {url: x}"},
      {"another host", kBasic, false, false, "spec: {url: 'https://other.test/fleet.git'}"},
      {"another port", kBasic, false, false, "spec: {url: 'https://git.test:8443/fleet.git'}"},
      {"an App", kApp, true, false, "spec: {provider: github}"},
      {"an App for a plain source", kApp, false, false},
      {"a refused login", kBasic, false, true, "", SourceObject(),
       Error{ErrorCode::kUnauthenticated}},
      {"no proof, and Flux fetches", kBasic, true, true, "", SourceObject(), forbidden},
      {"no proof, and Flux fails", kBasic, false, true, "", FetchFailed("status: 'True'"),
       forbidden},
      {"no proof, and no live source", kBasic, false, true, "", Node(), forbidden},
      {"no proof, and Flux fetches another repository", kBasic, false, true, "",
       SourceObject("spec: {url: 'https://git.test/old.git'}"), forbidden},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeGit fake;
    fake.ours().read_error = each.error;
    EXPECT_EQ(Must(HasWorkingLogin(Context(), fake.settings, fake.Opener(), SecretWith(each.secret),
                                   SourceObject(each.source), each.live)),
              each.works);
    EXPECT_EQ(!fake.opened.empty(), each.is_tried);
    for (const git::Access& access : fake.opened) {
      EXPECT_EQ(access.http.password.Reveal() + access.ssh.passphrase.Reveal(), "found");
    }
  }
}

TEST(FailsOnCredentials, TellsARefusalFromALostConnection) {
  EXPECT_TRUE(FailsOnCredentials(FetchFailed("status: 'True', reason: AuthenticationFailed")));
  EXPECT_TRUE(FailsOnCredentials(FetchFailed("status: 'True', message: Access Denied")));
  EXPECT_FALSE(FailsOnCredentials(FetchFailed("status: 'True', message: connection refused")));
  EXPECT_FALSE(FailsOnCredentials(FetchFailed("status: 'False', reason: AuthenticationFailed")));
}

}  // namespace
}  // namespace flux::source
