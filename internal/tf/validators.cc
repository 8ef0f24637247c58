#include "internal/tf/validators.h"

#include <re2/re2.h>

#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/strings.h"

namespace flux::tf {
namespace {

Status Require(bool holds, const Value& value) {
  if (holds) return {};
  return Fail(ErrorCode::kInvalid, "it is {}",
              value.kind() == Value::Kind::kString ? Quote(value.text()) : value.text());
}

bool Contains(const std::vector<std::string>& items, const std::string& item) {
  return std::ranges::find(items, item) != items.end();
}

// "`a`, `b` or `c`"
std::string Enumerate(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : conjunction;
    text += fmt::format("`{}`", items[i]);
  }
  return text;
}

}  // namespace

Validator Each(Validator validator) {
  validator.target = Validator::Target::kEachElement;
  return validator;
}

Validator EachKey(Validator validator) {
  validator.target = Validator::Target::kEachKey;
  return validator;
}

Validator Satisfies(std::string requirement, std::function<bool(const std::string&)> accepts) {
  return {std::move(requirement), [accepts = std::move(accepts)](const Value& value) {
            return Require(accepts(value.AsString()), value);
          }};
}

Validator Matches(std::string requirement, std::string pattern) {
  // Compiled on use, since most runs of the provider validate nothing.
  return Satisfies(std::move(requirement), [pattern = std::move(pattern)](const std::string& text) {
    return RE2::FullMatch(text, pattern);
  });
}

Validator OneOf(std::vector<std::string> choices) {
  std::string requirement = Enumerate(choices, " or ");
  return Satisfies(std::move(requirement), [choices = std::move(choices)](const std::string& text) {
    return Contains(choices, text);
  });
}

Validator LocalPath(std::string requirement) {
  return {std::move(requirement), [](const Value& value) -> Status {
            // Several lines, a PEM header, JSON, YAML on one line, or a long run of base64.
            static const RE2 kContent(
                R"([\n\r]|-----BEGIN|^\s*\{|apiVersion:|^[A-Za-z0-9+=][A-Za-z0-9+/=]{199})");
            if (!RE2::PartialMatch(value.AsString(), kContent)) return {};
            return Fail(ErrorCode::kInvalid,
                        "it looks like the content of a file, so it is not shown");
          }};
}

Validator PositiveDuration() {
  return Satisfies("a positive duration, such as `30s` or `1h15m`", [](const std::string& text) {
    return ParseDuration(text).value_or(Duration::zero()) > Duration::zero();
  });
}

Validator IntegerBetween(int64_t lowest, int64_t highest) {
  return {fmt::format("a whole number from {} to {}", lowest, highest), [=](const Value& value) {
            const std::optional<int64_t> number = ParseInt(value.text());
            return Require(number && lowest <= *number && *number <= highest, value);
          }};
}

Validator Includes(std::vector<std::string> items) {
  std::string requirement = "a collection that includes " + Enumerate(items, " and ");
  return {std::move(requirement), [items = std::move(items)](const Value& value) -> Status {
            const std::vector<std::string> present = value.AsStrings();
            for (const std::string& item : items) {
              if (!Contains(present, item)) return Fail(ErrorCode::kInvalid, "it lacks `{}`", item);
            }
            return {};
          }};
}

}  // namespace flux::tf
