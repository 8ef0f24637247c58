// tests/acceptance/test_secret_formats.py gives such files to the real source-controller.
#include "internal/git/flux_known_hosts.h"

#include <gtest/gtest.h>

#include "internal/crypto/ssh_wire.h"
#include "tests/support/result_matchers.h"

namespace flux::git {
namespace {

using test::Must;

crypto::SshPublicKey Key(std::string_view type, char fill = 'a') {
  return {crypto::SshStrings(type, std::string(32, fill))};
}

std::string Line(std::string_view host, std::string_view type, char fill = 'a') {
  return fmt::format("{} {}\n", host, Key(type, fill).Line());
}

TEST(KnownHostsForFlux, EditsOnlyWhatFluxWouldMisread) {
  constexpr const char* kEd = "ssh-ed25519";
  constexpr const char* kEc = "ecdsa-sha2-nistp256";
  const std::string ours = Line("[h]:2", kEd);
  const std::string old = Line("[h]:2", kEd, 'o');
  const std::string revoked = "@revoked " + Line("*", kEd, 'o');
  const std::string rsa = Line("[h]:2", "ssh-rsa");
  const ServerKeys server{{kEd, "rsa-sha2-512"}, {Key(kEd)}};
  const struct {
    std::string given;
    std::string expected;
  } cases[] = {
      {"# keys\n" + ours + Line("other", kEd, 'b'), "# keys\n" + ours + Line("other", kEd, 'b')},
      {Line("[?]:2", kEd), Line("[?]:2", kEd)},
      {ours + old, ours + old},
      {old + ours, ours + old + ours},
      {old + ours + revoked, ours + old + ours + revoked},
      {Line("*", kEd), ours + Line("*", kEd)},
      {Line("[H]:2", kEd), ours + Line("[H]:2", kEd)},
      {ours + Line("other", "ssh-rsa"), ours},
      {ours + Line("other", kEc), ours + Line("other", kEc)},
      {rsa + Line("other", kEc), rsa},
      {ours + Line("other", "ssh-future"), ours},
  };
  for (const auto& [given, expected] : cases) {
    EXPECT_EQ(Must(KnownHostsForFlux(given, "[h]:2", server)), expected) << given;
    EXPECT_EQ(Must(KnownHostsForFlux(expected, "[h]:2", server)), expected) << given;
  }
  EXPECT_EQ(Must(KnownHostsForFlux(old + ours + Line("other", kEc), "[h]:2", std::nullopt)),
            old + ours);
}

TEST(WithoutOutdatedKeys, DropsOnlyTheHostsKeysThatTheServerDoesNotShow) {
  const std::string kept = "# keys\n" + Line("h", "ssh-ed25519") + Line("other", "ssh-rsa", 'o') +
                           "@revoked " + Line("h", "ssh-ed25519", 'o');
  const std::string outdated = Line("h", "ssh-rsa", 'o') + Line("h", "ecdsa-sha2-nistp256");
  const ServerKeys server{.shown = {Key("ssh-ed25519"), Key("ssh-rsa")}};
  EXPECT_EQ(Must(WithoutOutdatedKeys(outdated + kept, "h", server)), kept);
}

}  // namespace
}  // namespace flux::git
