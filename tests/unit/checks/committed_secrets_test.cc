#include "internal/checks/committed_secrets.h"

#include <gmock/gmock.h>

#include "internal/base/encoding.h"
#include "tests/support/result_matchers.h"

namespace flux::checks {
namespace {

constexpr const char* kBody = "bm90IGEga2V5LCBqdXN0IHRleHQgdG8gdGVzdCB3aXRo";

std::string Key() {
  return fmt::format("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", kBody);
}

std::string SecretWith(std::string_view fields) {
  return fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, {}}}", fields);
}

Status Check(const std::string& text, std::string already_in_git = "") {
  return CheckNoSecretIsCommitted({{{"a.yaml", text}}, {}, std::move(already_in_git)},
                                  std::array{Secret("t0ps3cret-token"), Secret("password")});
}

TEST(CheckNoSecretIsCommitted, NamesEachKindAndQuotesNone) {
  for (const auto& [text, finding] : std::initializer_list<std::pair<std::string, const char*>>{
           {Key(), "a.yaml holds a private key"},
           {SecretWith(fmt::format("data: {{k: {}}}", Base64Encode(Key()))),
            "Key \"k\" of Secret s holds a private key"},
           {SecretWith("stringData: {password: hunter2}"), "an unencrypted password"},
           {"url: https://me:hunter2@host/a.git", "a URL with a password"},
           {"args: [--token=t0ps3cret-token]", "one of the provider's credentials"}}) {
    const Status checked = Check(text);
    ASSERT_TRUE(test::Fails(checked, ErrorCode::kInvalid, finding)) << text;
    EXPECT_THAT(checked.error().message,
                testing::Not(testing::ContainsRegex("hunter2|t0ps3cret|bm90IG")));
    EXPECT_TRUE(Check(text + "\n# edited", text)) << text;
  }
}

TEST(CheckNoSecretIsCommitted, LetsThroughWhatIsEncryptedPublicOrOnlyNamed) {
  for (const std::string& text :
       {SecretWith("stringData: {password: 'ENC[AES256_GCM,data:abc]'}"),
        SecretWith("stringData: {password: '${password}', known_hosts: host, ca.crt: pem}"),
        std::string("url: ssh://git@host:22/a.git"),
        std::string("https://oauth2:$TOKEN@host db://{{.user}}:{{.password}}@host"),
        std::string("url: https://me:${token}@host/a")}) {
    EXPECT_TRUE(
        CheckNoSecretIsCommitted({{{"a.yaml", text}}}, std::array{Secret("t0ps3cret-token")}))
        << text;
  }
  EXPECT_TRUE(Check("password: x"));
}

}  // namespace
}  // namespace flux::checks
