#include "internal/base/glob.h"

#include <optional>

#include "internal/base/strings.h"

namespace flux {
namespace {

// Consumes one character, which may be escaped. Nothing at the end of the pattern.
std::optional<unsigned char> TakeLiteral(std::string_view& pattern) {
  ConsumePrefix(pattern, "\\");
  if (pattern.empty()) return std::nullopt;
  const char taken = pattern.front();
  pattern.remove_prefix(1);
  return taken;
}

// Consumes a set such as "[!a-z]", and says whether it holds `wanted`. If the pattern does not
// start with a whole set, it consumes and returns nothing.
std::optional<bool> TakeSet(std::string_view& pattern, unsigned char wanted) {
  std::string_view rest = pattern;
  if (!ConsumePrefix(rest, "[")) return std::nullopt;
  const bool is_negated = ConsumePrefix(rest, "!") || ConsumePrefix(rest, "^");
  bool holds = false;
  do {  // a "]" that comes first is a member
    const std::optional<unsigned char> low = TakeLiteral(rest);
    const bool is_range = !rest.starts_with("-]") && ConsumePrefix(rest, "-");
    const std::optional<unsigned char> high = is_range ? TakeLiteral(rest) : low;
    if (!low || !high) return std::nullopt;
    holds |= *low <= wanted && wanted <= *high;
  } while (!ConsumePrefix(rest, "]"));
  pattern = rest;
  return holds != is_negated;
}

// Consumes the part of the pattern that stands for one character, and says whether `wanted` suits.
bool TakeOne(std::string_view& pattern, unsigned char wanted) {
  if (ConsumePrefix(pattern, "?")) return true;
  if (const std::optional<bool> holds = TakeSet(pattern, wanted)) return *holds;
  return TakeLiteral(pattern) == wanted;
}

}  // namespace

bool MatchesGlob(std::string_view pattern, std::string_view text) {
  // After a mismatch it is enough to let the last star take one more character.
  std::optional<std::string_view> pattern_after_star;
  std::string_view text_after_star;
  while (!text.empty()) {
    if (ConsumePrefix(pattern, "*")) {
      pattern_after_star = pattern;
      text_after_star = text;
    } else if (TakeOne(pattern, text.front())) {
      text.remove_prefix(1);
    } else if (pattern_after_star) {
      text_after_star.remove_prefix(1);
      pattern = *pattern_after_star;
      text = text_after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace flux
