#include "internal/tf/value.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "internal/base/strings.h"
#include "internal/tf/text.h"

namespace flux::tf {

struct Value::Content {
  std::string text;
  std::vector<Value> items;
  Members members;
  std::optional<Type> exact_type;
};

namespace {

const Value& Null() {
  static const Value kNull;
  return kNull;
}

}  // namespace

Value::Value(std::string text) : Value(Kind::kString, NormalizeText(std::move(text))) {}
Value::Value(Kind kind, std::string text) : Value(kind, Content{.text = std::move(text)}) {}
Value::Value(Kind kind, Content content)
    : kind_(kind), content_(std::make_shared<const Content>(std::move(content))) {}

const Value::Content& Value::content() const {
  static const Content kEmpty;
  return content_ ? *content_ : kEmpty;
}

Value Value::Unknown() { return {Kind::kUnknown, Content{}}; }

Value Value::List(std::vector<Value> items) {
  return {Kind::kList, Content{.items = std::move(items)}};
}

Value Value::Set(std::vector<Value> items) {
  return {Kind::kSet, Content{.items = std::move(items)}};
}

Value Value::Map(Members members) { return {Kind::kMap, Content{.members = std::move(members)}}; }

Value Value::StringList(const std::vector<std::string>& items) {
  return List(std::vector<Value>(items.begin(), items.end()));
}

Value Value::StringSet(const std::vector<std::string>& items) {
  return Set(std::vector<Value>(items.begin(), items.end()));
}

Value Value::StringMap(const StringMembers& members) {
  Members converted;
  for (const auto& [key, text] : members) converted.emplace(NormalizeText(key), text);
  return Map(std::move(converted));
}

bool Value::IsWhollyKnown() const {
  return !is_unknown() && std::ranges::all_of(items(), &Value::IsWhollyKnown) &&
         std::ranges::all_of(members(), &Value::IsWhollyKnown, &Members::value_type::second);
}

const std::string& Value::text() const { return content().text; }
const std::vector<Value>& Value::items() const { return content().items; }
const Value::Members& Value::members() const { return content().members; }

const std::string& Value::AsString() const {
  return (kind_ == Kind::kString ? *this : Null()).text();
}

bool Value::AsBool(bool fallback) const {
  return kind_ == Kind::kBool ? text() == "true" : fallback;
}

int64_t Value::AsInt(int64_t fallback) const {
  return kind_ == Kind::kNumber ? ParseInt(text()).value_or(fallback) : fallback;
}

double Value::AsDouble(double fallback) const {
  double number = fallback;
  if (kind_ == Kind::kNumber) std::from_chars(text().data(), text().data() + text().size(), number);
  return number;
}

std::vector<std::string> Value::AsStrings() const {
  std::vector<std::string> strings;
  for (const Value& item : items()) {
    if (item.kind_ == Kind::kString) strings.push_back(item.text());
  }
  return strings;
}

Value::StringMembers Value::AsStringMap() const {
  StringMembers strings;
  for (const auto& [key, member] : members()) {
    if (member.kind_ == Kind::kString) strings.emplace(key, member.text());
  }
  return strings;
}

const Value& Value::operator[](std::string_view key) const {
  if (is_unknown()) return *this;
  const auto found = members().find(key);
  return found == members().end() ? Null() : found->second;
}

void Value::Put(std::string_view key, Value member) { *this = With(key, std::move(member)); }

Value Value::With(std::string_view key, Value member) const {
  Members changed = members();
  changed.insert_or_assign(NormalizeText(std::string(key)), std::move(member));
  return Map(std::move(changed));
}

const Type* Value::exact_type() const {
  return content().exact_type ? &*content().exact_type : nullptr;
}

Value Value::WithExactType(Type type) const {
  Content typed = content();
  typed.exact_type = std::move(type);
  return {kind_, std::move(typed)};
}

bool Value::operator==(const Value& other) const {
  if (is_sequence() && other.is_sequence()) {
    if (kind_ == Kind::kList && other.kind_ == Kind::kList) return items() == other.items();
    return std::is_permutation(items().begin(), items().end(), other.items().begin(),
                               other.items().end());
  }
  return kind_ == other.kind_ && text() == other.text() && members() == other.members();
}

}  // namespace flux::tf
