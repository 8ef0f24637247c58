// Small operations on text. Case and white space mean ASCII's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace flux {

// Keeps empty pieces, so the result is never empty. The views point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);
// What lies before and after the first `separator`, if there is one.
std::optional<std::pair<std::string_view, std::string_view>> Cut(std::string_view text,
                                                                 std::string_view separator);

template <typename Range>
std::string Join(const Range& parts, std::string_view separator) {
  std::string joined;
  std::string_view between;
  for (const auto& part : parts) joined.append(std::exchange(between, separator)).append(part);
  return joined;
}

std::string_view Trim(std::string_view text);
std::string_view WithoutBom(std::string_view text);
// Each removes the affix if it is there, and says whether it was.
bool ConsumePrefix(std::string_view& text, std::string_view prefix);
bool ConsumeSuffix(std::string_view& text, std::string_view suffix);

std::string ToLower(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);
bool HasControlCharacter(std::string_view text);

// The whole of `text` as a decimal integer.
std::optional<int64_t> ParseInt(std::string_view text);

// `text` as a JSON string, which is also how messages show a user's value.
std::string Quote(std::string_view text);

// A list for a message: a line for each of the first twenty items, and a count of the rest.
std::string Bullets(const std::vector<std::string>& items);

}  // namespace flux
