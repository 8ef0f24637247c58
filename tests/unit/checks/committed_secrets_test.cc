#include "internal/checks/committed_secrets.h"

#include <gtest/gtest.h>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "tests/support/from_yaml.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using test::ErrorText;
using test::FromYaml;
using test::Says;

std::string PemKey(std::string_view last_line = "bm90IGEga2V5LCBqdXN0IHRleHQgdG8gdGVzdCB3aXRo") {
  return fmt::format("-----BEGIN PRIVATE KEY-----\n{}\n{}\n-----END PRIVATE KEY-----\n",
                     std::string(64, 'A'), last_line);
}

std::string SecretWith(std::string_view fields) {
  return fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, {}}}", fields);
}

std::string Check(const std::string& text, std::string already_in_git = "") {
  return ErrorText(CheckNoSecretIsCommitted(
      {{{"a.yaml", text}}, {}, std::move(already_in_git)},
      std::array{Secret("t0ps3cret-token\n"), Secret("password"), Secret("short")}));
}

TEST(CheckNoSecretIsCommitted, NamesANewSecretWithoutQuotingIt) {
  const struct {
    const char* name;
    std::string text;
    const char* finding;
  } cases[] = {
      {"a PEM key", PemKey(), "a.yaml holds a private key"},
      {"a PEM key in stringData",
       SecretWith(fmt::format("stringData: {{identity: {}}}", Quote(PemKey()))),
       "a.yaml holds a private key"},
      {"a PEM key in base64", SecretWith(fmt::format("data: {{k: {}}}", Base64Encode(PemKey()))),
       "Key \"k\" of Secret s holds a private key"},
      {"an age key", "AGE-SECRET-KEY-1" + std::string(30, 'Q'), "a.yaml holds a private key"},
      {"a password", SecretWith("stringData: {password: hunter2}"),
       "Key \"password\" of Secret s holds an unencrypted password"},
      {"a password in a List",
       fmt::format("items: [{}]", SecretWith("stringData: {api-key: hunter2}")),
       "Key \"api-key\" of Secret s"},
      {"a password in a URL", "url: https://me:hunter2@host/a.git", "a URL with a password"},
      {"a token in a URL", "url: https://ghp_hunter2@host/a.git", "a URL with a token"},
      {"the provider's credential in a flag", "args: [--token=t0ps3cret-token]",
       "one of the provider's credentials"},
      {"the provider's credential in a ConfigMap",
       "{kind: ConfigMap, data: {note: 't0ps3cret-token'}}",
       "a.yaml holds one of the provider's credentials"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(Check(each.text), {"A secret would be committed", each.finding},
                     {"hunter2", "t0ps3cret", "bm90IG", "QQQ"}));
    EXPECT_EQ(Check(each.text + "\n# edited", /*already_in_git=*/each.text), "");
  }
}

TEST(CheckNoSecretIsCommitted, AcceptsWhatIsNotASecret) {
  const struct {
    const char* name;
    std::string text;
  } cases[] = {
      {"ciphertext", SecretWith("stringData: {password: 'ENC[AES256_GCM,data:abc]'}")},
      {"a variable", SecretWith("stringData: {password: '${db}'}")},
      {"an empty password", SecretWith("stringData: {password: ''}")},
      {"public keys of a Secret", SecretWith("stringData: {known_hosts: host, ca.crt: pem}")},
      {"a URL with a user and a port", "url: ssh://git@host:22/a.git"},
      {"templates in URLs", "https://oauth2:$TOKEN@host db://{{.user}}:{{.password}}@host"},
      {"a variable in a URL", "url: https://me:${token}@host/a"},
      {"a credential as a YAML key", "password: x"},
      {"a credential inside a longer name", "name: my-t0ps3cret-token"},
      {"a credential too short to search for", "name: short"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Check(each.text), "");
  }
}

TEST(CheckNoSecretIsCommitted, RefusesAKeyThatStartsLikeOneInGit) {
  EXPECT_TRUE(Says(Check(PemKey(), PemKey(std::string(40, 'B'))), {"a private key"}));
}

TEST(CheckNoSecretIsCommitted, ScansGeneratedSecrets) {
  const document::Node generated = FromYaml(SecretWith("data: {token: aHVudGVyMg==}"));
  EXPECT_TRUE(Says(ErrorText(CheckNoSecretIsCommitted({.objects = {&generated, 1}}, {})),
                   {"Key \"token\" of Secret s"}));
}

}  // namespace
}  // namespace flux::checks
