#include "internal/delivery/forge/gitlab_text.h"

#include <algorithm>
#include <array>

#include "internal/base/strings.h"

namespace flux::delivery::forge {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

// GitLab's default pattern is one of these words, perhaps a colon, plain spaces and the issue. It
// is matched against the raw text.
constexpr auto kClosingWords = std::to_array<std::string_view>(
    {"close", "closes", "closed", "closing", "fix", "fixes", "fixed", "fixing", "resolve",
     "resolves", "resolved", "resolving", "implement", "implements", "implemented",
     "implementing"});

bool EndsWithClosingWord(std::string_view text) {
  ConsumeSuffix(text, ":");
  const size_t last_other =
      text.find_last_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (last_other != std::string_view::npos) text.remove_prefix(last_other + 1);
  return std::ranges::any_of(kClosingWords,
                             [&](std::string_view word) { return EqualsIgnoringCase(text, word); });
}

}  // namespace

std::string DisarmForGitLab(std::string_view description) {
  std::string disarmed;
  // GitLab deletes carriage returns, which could join backticks into the end of a code block.
  for (const char c : ReplaceAll(ReplaceAll(description, "\r\n", "\n"), "\r", "\n")) {
    // Older versions end a block at any line of three backticks, however long its fence is.
    if (c == '/' && (disarmed.empty() || disarmed.ends_with('\n'))) disarmed += ' ';
    if (c == ' ' && EndsWithClosingWord(disarmed)) {
      disarmed += kNoBreakSpace;
    } else {
      disarmed += c;
    }
  }
  return disarmed;
}

}  // namespace flux::delivery::forge
