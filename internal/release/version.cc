#include "internal/release/version.h"

#include <algorithm>
#include <tuple>

#include "internal/base/strings.h"

namespace flux::release {
namespace {

bool IsDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

bool IsNumber(std::string_view text) {
  return IsDigits(text) && text.size() <= 9 && (text == "0" || !text.starts_with('0'));
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() &&
         ToLower(text).find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz-") == text.npos;
}

// Numbers sort by value, and before words.
std::strong_ordering CompareIdentifiers(std::string_view a, std::string_view b) {
  const auto key = [](std::string_view text) {
    return std::tuple(!IsDigits(text), IsDigits(text) ? text.size() : 0, text);
  };
  return key(a) <=> key(b);
}

}  // namespace

std::string Version::ToString() const {
  return fmt::format("v{}.{}.{}{}{}", major, minor, patch, prerelease.empty() ? "" : "-",
                     prerelease);
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  const auto key = [](const Version& version) {
    return std::tuple(version.major, version.minor, version.patch, version.prerelease.empty());
  };
  if (key(*this) != key(other)) return key(*this) <=> key(other);
  const std::vector<std::string_view> ours = Split(prerelease, '.');
  const std::vector<std::string_view> theirs = Split(other.prerelease, '.');
  return std::lexicographical_compare_three_way(ours.begin(), ours.end(), theirs.begin(),
                                                theirs.end(), CompareIdentifiers);
}

Result<Version> ParseVersion(std::string_view text) {
  std::string_view rest = text.substr(0, text.find('+'));
  const bool has_prefix = ConsumePrefix(rest, "v");
  const auto hyphen = Cut(rest, "-");
  const std::vector<std::string_view> numbers = Split(hyphen ? hyphen->first : rest, '.');
  if (!has_prefix || numbers.size() != 3 || !std::ranges::all_of(numbers, IsNumber) ||
      (hyphen && !std::ranges::all_of(Split(hyphen->second, '.'), IsIdentifier))) {
    return Fail(ErrorCode::kInvalid, "{} is not a version like {}", Quote(text),
                EmbeddedVersion().ToString());
  }
  const auto number = [&](size_t index) { return static_cast<int>(*ParseInt(numbers[index])); };
  return Version{number(0), number(1), number(2), std::string(hyphen ? hyphen->second : "")};
}

Version EmbeddedVersion() { return {2, 8, 8}; }

}  // namespace flux::release
