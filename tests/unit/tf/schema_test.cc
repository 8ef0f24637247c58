#include "internal/tf/schema.h"

#include <gtest/gtest.h>

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/tf/json.h"

namespace flux::tf {
namespace {

std::string Json(const Value& value) { return document::ToJson(ToNode(value)); }

std::string Details(const Diagnostics& diagnostics) {
  std::vector<std::string> details;
  for (const Diagnostic& diagnostic : diagnostics.all()) details.push_back(diagnostic.detail);
  return Join(details, "\n");
}

std::string Problems(const Attributes& attributes, Value::Members config) {
  Diagnostics diagnostics;
  Schema("", attributes).Validate(Value::Map(std::move(config)), diagnostics);
  return Details(diagnostics);
}

Schema Example() {
  return {"",
          {
              String("id", "").Computed(),
              String("level", "").Default("info"),
              String("mode", "").Fallback("push"),
              String("place", "").Default("here").RequiresReplace(),
              Object("ssh", "", {String("user", "").Default("git")}),
              Object("timeouts", "", {String("read", "").Fallback("1m")}).Fallback(Value::Map()),
              String("token", "").WriteOnly(),
          }};
}

TEST(SchemaTest, DefaultsAreStoredWhileFallbacksAreOnlyMeant) {
  const Value config = Value::Map({{"token", "hush"}});
  EXPECT_EQ(Json(Example().Stored(config)),
            R"({"id":null,"level":"info","mode":null,"place":"here","ssh":null,)"
            R"("timeouts":null,"token":null})");
  EXPECT_EQ(Json(Example().Effective(config)),
            R"({"id":null,"level":"info","mode":"push","place":"here","ssh":null,)"
            R"("timeouts":{"read":"1m"},"token":"hush"})");
}

TEST(SchemaTest, UnknownIsNeverTakenForUnset) {
  const Value config = Value::Map({{"level", Value::Unknown()}, {"timeouts", Value::Unknown()}});
  EXPECT_TRUE(Example().Effective(config)["level"].is_unknown());
  EXPECT_TRUE(Example().Effective(config)["timeouts"].is_unknown());
  EXPECT_TRUE(Example().Planned(config, Value())["level"].is_unknown());
}

TEST(SchemaTest, ComputedIsUnknownOnlyWhenCreatingAndADefaultReturnsWhenUnset) {
  EXPECT_TRUE(Example().Planned(Value::Map(), Value())["id"].is_unknown());
  const Value planned = Example().Planned(Value::Map(), Value::Map({{"id", "a"}, {"level", "x"}}));
  EXPECT_EQ(planned["id"].AsString(), "a");
  EXPECT_EQ(planned["level"].AsString(), "info");
}

TEST(SchemaTest, ComputedIsUnknownInANewElement) {
  const Schema schema("", {ObjectList("items", "", {String("id", "").Computed()})});
  const Value planned =
      schema.Planned(Value::Map({{"items", Value::List({Value::Map(), Value::Map()})}}),
                     Value::Map({{"items", Value::List({Value::Map({{"id", "a"}})})}}));
  EXPECT_EQ(planned["items"].items()[0]["id"].AsString(), "a");
  EXPECT_TRUE(planned["items"].items()[1]["id"].is_unknown());
}

TEST(SchemaTest, OnlyAMarkedAttributeThatMayChangeForcesReplacement) {
  const Value prior = Example().Stored(Value::Map());
  EXPECT_TRUE(Example().Replacements(prior, prior.With("level", "debug")).empty());
  EXPECT_TRUE(Example().Replacements(Value(), prior).empty());
  for (const Value& place : {Value("there"), Value::Unknown()}) {
    const std::vector<Path> paths = Example().Replacements(prior, prior.With("place", place));
    ASSERT_EQ(paths.size(), 1);
    EXPECT_EQ(paths[0].ToString(), "place");
  }
}

TEST(ValidateTest, EachRuleAcceptsAndRefuses) {
  struct Case {
    Validator rule;
    Value good;
    Value bad;
    std::string problem;
  };
  const std::vector<Case> cases{
      {OneOf({"x", "y", "z"}), "y", "w", R"(`a` must be `x`, `y` or `z`: it is "w".)"},
      {Matches("digits", "[0-9]+"), "12", "12\n", R"(`a` must be digits: it is "12\n".)"},
      {PositiveDuration(), "1ms", "0s", "`a` must be a positive duration"},
      {Parses("a duration", ParseDuration), "0s", "soon", "`a` must be a duration: "},
      {IntegerBetween(1, 3), 3, Value::Number("1.5"), "`a` must be a whole number from 1 to 3"},
      {IntegerBetween(1, 3), 1, 4, "`a` must be a whole number from 1 to 3: it is 4."},
      {Includes({"x", "y"}), Value::StringSet({"y", "x"}), Value::StringSet({"x"}),
       "`a` must be a collection that includes `x` and `y`: it lacks `y`."},
      {Includes({"x"}), Value::Set({Value::Unknown()}), Value::Set(), "`a` must be a collection"},
      {Each(OneOf({"x"})), Value::List({"x", Value::Unknown()}),
       Value::List({Value::Unknown(), "y"}), "Each element of `a` must be `x`"},
      {EachKey(OneOf({"x"})), Value::Map({{"x", "y"}}), Value::Map({{"y", Value::Unknown()}}),
       "Each key of `a` must be `x`"},
  };
  for (const auto& [rule, good, bad, problem] : cases) {
    const Attributes attributes{Dynamic("a", "").Validate(rule)};
    for (const Value& accepted : {good, Value(), Value::Unknown()}) {
      EXPECT_EQ(Problems(attributes, {{"a", accepted}}), "");
    }
    EXPECT_EQ(Problems(attributes, {{"a", bad}}).substr(0, problem.size()), problem);
  }
}

TEST(ValidateTest, NeverShowsAValueInsideASensitiveAttribute) {
  const Attributes attributes{
      ObjectMap("auth", "", {String("key", "").Validate(OneOf({"x"}))}).Sensitive()};
  EXPECT_EQ(Problems(attributes, {{"auth", Value::Map({{"k", Value::Map({{"key", "hush"}})}})}}),
            "`auth[\"k\"].key` must be `x`.");
}

TEST(ValidateTest, RequiredAppliesOnlyInsideAnObjectThatIsThere) {
  const Attributes attributes{ObjectList("to", "", {String("url", "").Required()})};
  EXPECT_EQ(Problems(attributes, {{"to", Value::List({Value::Unknown()})}}), "");
  EXPECT_EQ(Problems(attributes, {{"to", Value::List({Value::Map()})}}),
            "`to[0].url` must be set, and not null.");
  EXPECT_EQ(Problems(attributes, {{"to", Value::List({Value()})}}), "`to` must not contain null.");
}

TEST(ValidateTest, RulesBetweenSiblingsWaitForUnknowns) {
  const Attributes attributes{String("a", "").Needs("b").ConflictsWith("c"), String("b", ""),
                              String("c", "")};
  EXPECT_EQ(Problems(attributes, {{"a", ""}, {"b", Value::Unknown()}, {"c", Value::Unknown()}}),
            "");
  EXPECT_EQ(Problems(attributes, {{"a", ""}, {"c", ""}}),
            "`a` cannot be set together with `c`. Remove one.\n`a` needs `b` to be set as well.");
}

TEST(ValidateTest, WriteOnlyIsRefusedOnlyIfItIsSet) {
  Diagnostics diagnostics;
  Example().RefuseWriteOnly(Value::Map({{"level", "info"}}), diagnostics);
  EXPECT_FALSE(diagnostics.HasError());
  Example().RefuseWriteOnly(Value::Map({{"token", Value::Unknown()}}), diagnostics);
  EXPECT_TRUE(Details(diagnostics).starts_with("`token` is write-only"));
}

TEST(AttributeTest, DocumentationStatesTheRulesAndTheDefault) {
  EXPECT_EQ(String("a", "Text.").Default("x").Validate(OneOf({"x", "y"})).Documentation(),
            "Text. Must be `x` or `y`. Defaults to `x`.");
  EXPECT_EQ(StringSet("a", "Text.").Default(Value::StringSet({"x"})).Documentation(),
            "Text. Defaults to `[\"x\"]`.");
}

}  // namespace
}  // namespace flux::tf
