// Real keys of every kind are tried against sshd and gpg, in tests/integration.
#include <gtest/gtest.h>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"
#include "internal/crypto/known_hosts.h"
#include "internal/crypto/private_key.h"
#include "internal/crypto/ssh_wire.h"
#include "tests/support/result_matchers.h"

namespace flux::crypto {
namespace {

using test::Fails;
using test::Must;

TEST(KeyText, LosesOnlyWhatEditorsAdd) {
  for (const std::string clean : {"a b\n\nc\n", "a\nb", ""}) {
    EXPECT_EQ(CleanKeyText(clean), clean);
    EXPECT_EQ(CleanKeyText("\xEF\xBB\xBF" + ReplaceAll(clean, "\n", "\r\n")), clean);
    EXPECT_EQ(CleanKeyText(ReplaceAll(clean, "\n", "\r")), clean);
    EXPECT_EQ(CleanKeyText("\n  \xEF\xBB\xBF" + ReplaceAll(clean, "\n", " \n\t ")), clean);
  }
}

SshPublicKey HostKey(char fill) { return {SshStrings("ssh-ed25519", std::string(32, fill))}; }

bool Trusts(std::string_view patterns, std::string_view host, int port = 22) {
  const std::string line = fmt::format("{}\t{} a comment", patterns, HostKey('a').Line());
  return !Must(TrustedHostKeys(line, KnownHostName(host, port))).empty();
}

TEST(KnownHosts, MatchesListsWildcardsAndPorts) {
  EXPECT_TRUE(Trusts("a.test,B.test", "b.TEST"));
  EXPECT_TRUE(Trusts("*.te?t", "git.test"));
  EXPECT_TRUE(Trusts("[*.test]:2222", "git.test", 2222));
  EXPECT_TRUE(Trusts("[::1]:2222", "::1", 2222));
  EXPECT_TRUE(Trusts("[git.test]:22", "git.test"));
  EXPECT_FALSE(Trusts("git.test", "git.test", 2222));
  EXPECT_FALSE(Trusts("git.test", "git.test.other"));
  EXPECT_FALSE(Trusts("*.test,!git.test", "git.test"));
  EXPECT_FALSE(Trusts("|1|AAAA|AAAA", "git.test"));
  EXPECT_FALSE(Trusts("@cert-authority git.test", "git.test"));
}

TEST(KnownHosts, ARevokedKeyIsNotTrusted) {
  const std::string text = fmt::format("# keys\nh {0}\n\nh {1}\n@revoked * {0}\n",
                                       HostKey('a').Line(), HostKey('b').Line());
  EXPECT_EQ(Must(TrustedHostKeys(text, "h")), std::vector{HostKey('b')});
}

TEST(KnownHosts, ABadLineIsNamed) {
  for (const std::string& line : {HostKey('a').Line(), std::string("h"), std::string("h ssh-rsa !"),
                                  "h ssh-rsa " + Base64Encode(HostKey('a').blob)}) {
    EXPECT_TRUE(Fails(TrustedHostKeys("# keys\n" + line, "h"), ErrorCode::kInvalid, "line 2"))
        << line;
  }
}

std::string OpenSshKey(std::string_view cipher, uint32_t rounds) {
  const std::string secret =
      SshUint32(7) + SshUint32(7) + SshStrings("ssh-ed25519", "", std::string(64, 's'));
  return std::string("openssh-key-v1\0", 15) +
         SshStrings(cipher, "bcrypt", SshStrings("salt") + SshUint32(rounds)) + SshUint32(1) +
         SshStrings("", secret);
}

Result<PrivateKey> ParseOpenSsh(std::string_view bytes) {
  const std::string text = fmt::format("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n",
                                       "OPENSSH PRIVATE KEY", Base64Encode(bytes));
  return PrivateKey::Parse(Secret(text), Secret("passphrase"));
}

TEST(PrivateKey, EveryTruncationIsAnError) {
  const std::string bytes = OpenSshKey("none", 0);
  EXPECT_EQ(Must(ParseOpenSsh(bytes)).public_key().Type(), "ssh-ed25519");
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(Fails(ParseOpenSsh(bytes.substr(0, size)), ErrorCode::kInvalid, "cut short"));
  }
}

TEST(PrivateKey, SaysWhatIsWrong) {
  constexpr auto kInvalid = ErrorCode::kInvalid;
  EXPECT_TRUE(Fails(PrivateKey::Parse(Secret(HostKey('a').Line())), kInvalid, "a public key"));
  EXPECT_TRUE(Fails(PrivateKey::Parse(Secret(std::string(65537, 'a'))), kInvalid, "longer"));
  EXPECT_TRUE(Fails(ParseOpenSsh(OpenSshKey("aes256-ctr", 2001)), kInvalid, "rounds"));
  EXPECT_TRUE(Fails(ParseOpenSsh(OpenSshKey("3des-cbc", 1)), kInvalid, "only AES"));
  EXPECT_TRUE(Fails(Must(ParseOpenSsh(OpenSshKey("none", 0))).SignJwt("{}"), kInvalid, "RSA"));
}

}  // namespace
}  // namespace flux::crypto
