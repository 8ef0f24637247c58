// Rules for a single attribute. Rules that span attributes belong in ValidateConfig().
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "internal/base/result.h"
#include "internal/tf/value.h"

namespace flux::tf {

struct Validator {
  enum class Target : uint8_t { kWhole, kEachElement, kEachKey };

  // Completes "must be ...", in the docs and in the error: "a duration, such as `90s`".
  std::string requirement;
  // Sees only values that are wholly known and not null. Its message follows the requirement in
  // the error, unless the attribute is sensitive; so it may quote the value.
  std::function<Status(const Value&)> check;
  Target target = Target::kWhole;
};

// Applies a rule to each element of a list, set or map, or to each key of a map.
Validator Each(Validator validator);
Validator EachKey(Validator validator);

// A string that `parse` accepts. It returns any Result: Parses("a URL", ParseUrl).
template <typename Parse>
Validator Parses(std::string requirement, Parse parse) {
  return {std::move(requirement), [parse](const Value& value) -> Status {
            TRY(parse(value.AsString()));
            return {};
          }};
}

// A string for which `accepts` is true.
Validator Satisfies(std::string requirement, std::function<bool(const std::string&)> accepts);
// A string that the RE2 `pattern` matches in full.
Validator Matches(std::string requirement, std::string pattern);
Validator OneOf(std::vector<std::string> choices);
// Refuses the content of a file, such as a key, given in place of its path, and does not quote it.
Validator LocalPath(std::string requirement = "a path");

// A Go duration above zero.
Validator PositiveDuration();
Validator IntegerBetween(int64_t lowest, int64_t highest);
// A list or set that holds all of `items`.
Validator Includes(std::vector<std::string> items);

}  // namespace flux::tf
