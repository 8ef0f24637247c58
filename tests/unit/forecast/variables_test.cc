#include "internal/forecast/variables.h"

#include <gtest/gtest.h>

#include "tests/support/from_yaml.h"

namespace flux::forecast {
namespace {

using test::FromYaml;
using test::Must;

TEST(Substitute, HasTheOperatorsOfFlux) {
  const Variables variables{{{"v", "eu-west-1"}, {"upper", "EU"}, {"empty", ""}}};
  const struct {
    const char* name;
    const char* text;
    const char* expected;
  } cases[] = {
      {"plain, escaped and unset", "$v ${v} $${v} ${none}.", "$v eu-west-1 ${v} ."},
      {"defaults", "${empty:=a} ${none:-${v}} ${v=b} ${none:+c}", "a eu-west-1 eu-west-1 c"},
      {"length", "${#v}", "9"},
      {"case", "${v^} ${v^^} ${upper,} ${upper,,}", "Eu-west-1 EU-WEST-1 eU eu"},
      {"substrings", "${v:3} ${v:3:4} ${v:99}. ${v:x}", "west-1 west . eu-west-1"},
      {"prefixes and suffixes", "${v#*-} ${v##*-} ${v%-*} ${v%%-*} ${v#x}",
       "west-1 1 eu-west eu eu-west-1"},
      {"replacement", "${v/-/_} ${v//-/} ${v/x/y}", "eu_west-1 euwest1 eu-west-1"},
      {"anchored replacement", "${v/#eu/us} ${v/%eu/us} ${v/%1/2}",
       "us-west-1 eu-west-1 eu-west-2"},
      {"an escaped slash", "${v/-/\\/}", "eu/west-1"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Must(Substitute(each.text, variables)), each.expected);
  }
}

TEST(Substitute, RefusesAMalformedExpression) {
  std::string nested;
  for (int i = 0; i < 33; ++i) nested = "${v:=" + nested + "}";
  for (const char* text : {"${", "${}", "${v", "${a-b}", "${v/a}", nested.c_str()}) {
    EXPECT_TRUE(test::Fails(Substitute(text, {}), ErrorCode::kInvalid, "malformed")) << text;
  }
}

TEST(Substitute, GivesEqualPlaceholdersOnlyForEqualInput) {
  const Variables unread{.unread = "Secret ns/a"};
  const std::string base = Must(Substitute("${v}", unread));
  const struct {
    const char* name;
    const char* text;
    Variables variables;
    bool is_equal;
  } cases[] = {
      {"the same input", "${v}", unread, true},
      {"another variable", "${w}", unread, false},
      {"an operator", "${v^^}", unread, false},
      {"another Secret", "${v}", {.unread = "Secret ns/b"}, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const std::string text = Must(Substitute(each.text, each.variables));
    EXPECT_TRUE(HasPlaceholder(text));
    EXPECT_EQ(text == base, each.is_equal);
  }
}

TEST(Variables, ReadsConfigMapsAndSecrets) {
  const struct {
    const char* name;
    const char* object;
    std::string value;
  } cases[] = {
      {"a ConfigMap", "{kind: ConfigMap, data: {v: ZXU=}}", "ZXU="},
      {"another key", "{kind: ConfigMap, data: {w: new}}", "old"},
      {"line breaks", "{kind: ConfigMap, data: {v: \"a\\nb\\n\"}}", "ab"},
      {"a Secret's data", "{kind: Secret, data: {v: ZXU=}}", "eu"},
      {"stringData over data", "{kind: Secret, data: {v: ZXU=}, stringData: {v: us}}", "us"},
      {"ciphertext", "{kind: Secret, data: {v: 'ENC[AES256_GCM,a]'}}",
       Placeholder("ENC[AES256_GCM,a]")},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Variables variables{{{"v", "old"}}};
    variables.AddFrom(FromYaml(each.object));
    EXPECT_EQ(variables.values.at("v"), each.value);
  }
}

TEST(SubstituteIn, ParsesTheResultAndNeverQuotesAValue) {
  const document::Node object = FromYaml("replicas: ${v}");
  EXPECT_EQ(Must(SubstituteIn(object, {{{"v", "3"}}}))["replicas"].AsInt(), 3);

  const Result<document::Node> broken = SubstituteIn(object, {{{"v", "[hunter2"}}});
  ASSERT_TRUE(test::Fails(broken, ErrorCode::kInvalid, "not valid YAML"));
  EXPECT_FALSE(broken.error().message.contains("hunter2"));
}

}  // namespace
}  // namespace flux::forecast
