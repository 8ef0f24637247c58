#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "internal/tf/type.h"

namespace flux::tf {

// A Terraform value, any part of which may be null or not yet known. Copies share their content,
// so they are cheap, and changing one leaves the others alone.
//
// Reading never fails, so lookups chain: config["git"]["ssh"]["username"].AsString(). Whatever is
// inside an unknown value is unknown, and whatever is otherwise absent is null. Both read as "", 0,
// false or no children, so ask IsWhollyKnown() before acting on a configuration or a plan.
class Value {
 public:
  // A tuple is a kList, and an object is a kMap.
  enum class Kind : uint8_t { kNull, kUnknown, kBool, kNumber, kString, kList, kSet, kMap };
  using Members = std::map<std::string, Value, std::less<>>;
  using StringMembers = std::map<std::string, std::string, std::less<>>;

  Value() = default;
  // Holds the text as Terraform will (see NormalizeText). So compare outside bytes with state as
  // `Value(bytes) == state[name]`, and never write back to their source what was read from state.
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  template <std::same_as<bool> Bool>
  Value(Bool value) : Value(Kind::kBool, value ? "true" : "false") {}
  template <std::signed_integral Int>
  Value(Int value) : Value(Kind::kNumber, std::to_string(value)) {}

  static Value Unknown();
  // From its decimal spelling, which is kept: Terraform's numbers exceed a double's precision.
  static Value Number(std::string decimal) { return {Kind::kNumber, std::move(decimal)}; }
  static Value List(std::vector<Value> items = {});
  static Value Set(std::vector<Value> items = {});
  // Attributes of an object that are left out reach Terraform as null.
  static Value Map(Members members = {});
  static Value StringList(const std::vector<std::string>& items);
  static Value StringSet(const std::vector<std::string>& items);
  static Value StringMap(const StringMembers& members);

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_unknown() const { return kind_ == Kind::kUnknown; }
  // Neither null nor unknown, though its parts may be.
  bool has_value() const { return !is_null() && !is_unknown(); }
  bool is_sequence() const { return kind_ == Kind::kList || kind_ == Kind::kSet; }
  // Nothing in it is unknown, at any depth. Null is known.
  bool IsWhollyKnown() const;

  // The spelling of a string, number or boolean.
  const std::string& text() const;
  const std::string& AsString() const;
  bool AsBool(bool fallback = false) const;
  // `fallback` unless it is a whole number in range.
  int64_t AsInt(int64_t fallback = 0) const;
  double AsDouble(double fallback = 0) const;
  // The strings in a list or set, or in a map. Null and unknown ones are left out.
  std::vector<std::string> AsStrings() const;
  StringMembers AsStringMap() const;

  const std::vector<Value>& items() const;
  const Members& members() const;
  const Value& operator[](std::string_view key) const;

  // Adds or replaces a member. A value that is not a map becomes one. References into this value
  // end here.
  void Put(std::string_view key, Value member);
  // A copy with that member: plan.With("id", name).With("drift", Value::List()).
  [[nodiscard]] Value With(std::string_view key, Value member) const;

  // The type that Terraform gave a value in a dynamic attribute, and expects back; otherwise null.
  // Equality ignores it, and Put() drops it.
  const Type* exact_type() const;
  [[nodiscard]] Value WithExactType(Type type) const;

  // Order does not matter if either side is a set. Unknown equals unknown, and nothing else.
  bool operator==(const Value& other) const;

 private:
  struct Content;

  Value(Kind kind, std::string text);
  Value(Kind kind, Content content);
  const Content& content() const;

  Kind kind_ = Kind::kNull;
  std::shared_ptr<const Content> content_;
};

}  // namespace flux::tf
