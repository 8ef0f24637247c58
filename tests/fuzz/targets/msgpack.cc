#include "internal/tf/msgpack.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/tf/json.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

Result<tf::Type> ParseType(std::string_view json) {
  const document::Node node = TRY(document::ParseJson(json));
  return tf::Type::FromJson(node);
}

void CheckRoundTrip(const tf::Value& value, const tf::Type& type) {
  const Result<std::string> bytes = tf::EncodeMsgpack(value, type);
  Require(bytes.has_value(), "a value that was read can be written");
  const Result<tf::Value> again = tf::DecodeMsgpack(*bytes, type);
  Require(again.has_value(), "the MessagePack that we write can be read");
  Require(tf::EncodeMsgpack(*again, type) == *bytes, "a value is written the same way again");
}

}  // namespace

// A type in JSON, a newline, and a value of that type in MessagePack or in JSON.
void Msgpack(std::string_view input) {
  const auto parts = Cut(input, "\n");
  if (!parts) return;
  const Result<tf::Type> type = ParseType(parts->first);
  if (!type) return;
  Require(ParseType(type->ToJson()).has_value(), "a type reads back");
  if (const auto value = tf::DecodeMsgpack(parts->second, *type)) CheckRoundTrip(*value, *type);
  if (const auto value = tf::DecodeJson(parts->second, *type)) CheckRoundTrip(*value, *type);
}

}  // namespace flux::fuzz
