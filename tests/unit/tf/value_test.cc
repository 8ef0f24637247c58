#include "internal/tf/value.h"

#include <gtest/gtest.h>

#include "internal/document/json.h"
#include "internal/tf/json.h"
#include "internal/tf/msgpack.h"
#include "internal/tf/private_data.h"
#include "tests/support/result_matchers.h"

namespace flux::tf {
namespace {

using test::Fails;
using test::Must;
using namespace std::string_literals;

TEST(ValueTest, ReadsThroughNullAreNullAndThroughUnknownAreUnknown) {
  const Value config = Value::Map({{"git", Value::Unknown()}, {"kubernetes", Value()}});
  EXPECT_TRUE(config["git"]["ssh"]["username"].is_unknown());
  EXPECT_TRUE(config["kubernetes"]["exec"]["command"].is_null());
  EXPECT_EQ(config["git"]["url"].AsString(), "");
  EXPECT_TRUE(config["absent"].AsBool(true));
  EXPECT_FALSE(Value::List({config}).IsWhollyKnown());
  EXPECT_TRUE(config.With("git", "known").IsWhollyKnown());
}

TEST(ValueTest, ChangingACopyLeavesTheOriginal) {
  const Value original = Value::Map({{"a", 1}});
  Value copy = original;
  copy.Put("a", 2);
  EXPECT_EQ(original["a"].AsInt(), 1);
  EXPECT_EQ(copy["a"].AsInt(), 2);
}

TEST(ValueTest, OrderMattersOnlyBetweenLists) {
  EXPECT_TRUE(Value::StringSet({"a", "b"}) == Value::StringSet({"b", "a"}));
  EXPECT_TRUE(Value::StringSet({"a", "b"}) == Value::StringList({"b", "a"}));
  EXPECT_FALSE(Value::StringList({"a", "b"}) == Value::StringList({"b", "a"}));
  EXPECT_FALSE(Value::StringSet({"a", "b"}) == Value::StringSet({"a"}));
}

TEST(ValueTest, NullEmptyAndUnknownAllDiffer) {
  const std::vector<Value> values{Value(), Value::Unknown(), "", Value::List(), Value::Map()};
  for (const Value& a : values) {
    for (const Value& b : values) EXPECT_EQ(a == b, &a == &b);
  }
}

TEST(ValueTest, NumbersReadAsIntegersOnlyIfTheyAreWholeAndInRange) {
  EXPECT_EQ(Value::Number("0.5").AsInt(-1), -1);
  EXPECT_EQ(Value::Number("0.5").AsDouble(), 0.5);
  EXPECT_EQ(Value::Number("18446744073709551617").AsInt(-1), -1);
  EXPECT_EQ(Value("7").AsInt(-1), -1);
}

TEST(ValueTest, TextIsHeldAsTerraformWillHoldIt) {
  EXPECT_EQ(Value("cafe\u0301").AsString(), "caf\u00e9");
  EXPECT_EQ(Value("a\xff\0\xe2\x82"s).AsString(), "a\uFFFD\0\uFFFD\uFFFD"s);
  EXPECT_EQ(Value("\uFEFFa\r\n").AsString(), "\uFEFFa\r\n");
  EXPECT_EQ(Value::StringMap({{"e\u0301", "x"}})["\u00e9"].AsString(), "x");
}

TEST(MsgpackTest, ReadsEverySpellingOfNumbersAndUnknowns) {
  const std::vector<std::pair<std::string, Value>> cases{
      {"\x07", 7},
      {"\xff", -1},
      {"\xcf\xff\xff\xff\xff\xff\xff\xff\xff", Value::Number("18446744073709551615")},
      {"\xcb\x3f\xe0\0\0\0\0\0\0"s, Value::Number("0.5")},
      {"\xa3"s + "0.1", Value::Number("0.1")},
      {"\xc0", Value()},
      {"\xd4\0\0"s, Value::Unknown()},
      {"\xc7\x03\x0c\x81\x01\xc2", Value::Unknown()},  // refined: not null
  };
  for (const auto& [bytes, value] : cases) {
    EXPECT_TRUE(Must(DecodeMsgpack(bytes, Type::Number())) == value) << value.text();
  }
}

TEST(MsgpackTest, WritesEveryAttributeOfAnObject) {
  const Type type = Type::Object({{"b", Type::Bool()}, {"a", Type::String()}});
  EXPECT_EQ(Must(EncodeMsgpack(Value::Map({{"b", Value::Unknown()}}), type)),
            "\x82\xa1"s + "a\xc0\xa1" + "b\xd4\0\0"s);
}

TEST(MsgpackTest, DynamicValueKeepsItsTypeOrIsTypedAsALiteral) {
  const std::string set = "\x92\xc4\x10[\"set\",\"string\"]\x91\xa1x";
  EXPECT_EQ(Must(EncodeMsgpack(Must(DecodeMsgpack(set, Type::Dynamic())), Type::Dynamic())), set);

  const Value made = Value::Map({{"a", Value::List({1, "x", Value()})}});
  const Value back =
      Must(DecodeMsgpack(Must(EncodeMsgpack(made, Type::Dynamic())), Type::Dynamic()));
  EXPECT_TRUE(back == made);
  EXPECT_EQ(back.exact_type()->ToJson(),
            R"(["object",{"a":["tuple",["number","string","dynamic"]]}])");
}

TEST(MsgpackTest, RefusesMalformedInput) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "malformed"},
      {"\x92\xc0", "malformed"},
      {"\xc0\xc0", "bytes follow"},
      {"\xdd\xff\xff\xff\xff", "malformed"},  // claims four billion elements
      {std::string(100'000, '\x91'), "nested more than 100 deep"},
      {"\x92\xc4\x06\"list\"\xc0", "malformed type"},
      {"\x92\xc4\x06\"bool\"\x01", "not of type \"bool\""},
      {"\x92\xc4\x0c[\"tuple\",[]]\x91\x01", "not of type"},
  };
  for (const auto& [bytes, words] : cases) {
    EXPECT_TRUE(Fails(DecodeMsgpack(bytes, Type::Dynamic()), ErrorCode::kInvalid, words)) << words;
  }
}

TEST(MsgpackTest, NamesTheAttributeThatDoesNotFitTheSchema) {
  const Type type = Type::Object({{"a", Type::Bool()}});
  EXPECT_TRUE(Fails(EncodeMsgpack(Value::Map({{"a", "x"}}), type), ErrorCode::kInvalid, "a: "));
  EXPECT_TRUE(Fails(EncodeMsgpack(Value::Map({{"typo", true}}), type), ErrorCode::kInvalid,
                    "no attribute \"typo\""));
}

TEST(JsonTest, StoredStateMayLackAttributesOrHaveOthers) {
  const Type type = Type::Object({{"new", Type::Bool()}, {"any", Type::Dynamic()}});
  const Value state = Must(
      DecodeJson(R"({"old": 1, "any": {"value": [1.5, 2], "type": ["list", "number"]}})", type));
  EXPECT_EQ(document::ToJson(ToNode(state)), R"({"any":[1.5,2],"new":null})");
  EXPECT_EQ(state["any"].exact_type()->ToJson(), R"(["list","number"])");
}

TEST(JsonTest, WrongTypeIsReportedByPathWithoutTheValue) {
  const Type type = Type::Object({{"a", Type::Map(Type::List(Type::Bool()))}});
  EXPECT_EQ(DecodeJson(R"({"a": {"k": [true, "hush"]}})", type).error().message,
            R"(a["k"][1] is not of type "bool")");
}

TEST(PrivateDataTest, KeepsOthersEntriesAndIsEmptyWhenItHoldsNothing) {
  PrivateData data = PrivateData::Decode(R"({".theirs":"dHJ1ZQ=="})");
  data.Set("ours", "x");
  EXPECT_EQ(data.Encode(), R"({".theirs":"dHJ1ZQ==","ours":"Ingi"})");
  EXPECT_EQ(PrivateData::Decode(data.Encode()).Get("ours"), "x");
  data.Set("ours", "");
  EXPECT_EQ(data.Encode(), R"({".theirs":"dHJ1ZQ=="})");
  EXPECT_EQ(PrivateData::Decode("null").Encode(), "");
}

}  // namespace
}  // namespace flux::tf
