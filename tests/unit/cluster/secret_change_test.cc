#include "internal/cluster/secret_change.h"

#include <gtest/gtest.h>

#include <optional>

#include "internal/base/encoding.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::Stub;

Node SecretWith(const char* data) {
  Node secret = Stub(SecretRef("ns", "s"), fmt::format("data: {{{}}}", data));
  for (Node::Member& entry : secret.Ensure("data").members())
    entry.value = Base64Encode(entry.value.text());
  return secret;
}

TEST(CompareSecret, NamesTheKeysThatFluxWouldReadDifferently) {
  const struct {
    const char* desired;
    const char* live;
    const char* keys;
    bool is_source = true;
  } cases[] = {
      {"username: a, password: b", "username: a, password: b, tls.crt: c", ""},
      {"username: a, password: b", "password: 'b '", "username, password"},
      {"identity: a, identity.pub: b", R"(identity: "a\r\n")", ""},
      {"identity: a", "identity: b, password: c, username: ''", "identity, password"},
      {"ca.crt: a", "caFile: a", ""},
      {"ca.crt: a", "caFile: a, ca.crt: b", "ca.crt"},
      {R"(.dockerconfigjson: '{"a":1,"b":2}')",
       R"(.dockerconfigjson: '{"b": 2, "a": 1}', password: c)", "", false},
      {R"(.dockerconfigjson: '{"a":1}')", R"(.dockerconfigjson: '{"a":2}')", ".dockerconfigjson",
       false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.live);
    const std::optional<SecretChange> change =
        CompareSecret(SecretWith(each.desired), SecretWith(each.live), each.is_source);
    EXPECT_EQ(change ? change->Describe() : "",
              *each.keys == '\0'
                  ? ""
                  : fmt::format("Secret ns/s does not hold the configured credential (keys: {})",
                                each.keys));
  }
  EXPECT_EQ(CompareSecret(SecretWith(""), Node(), true).value().Describe(),
            "Secret ns/s is missing");
}

}  // namespace
}  // namespace flux::cluster
