#include "internal/checks/edit_summary.h"

#include <algorithm>
#include <set>

#include "internal/base/format.h"
#include "internal/base/strings.h"

namespace flux::checks {
namespace {

std::string LinesOnlyIn(std::string_view text, std::string_view other) {
  constexpr size_t kMaxLines = 6;
  constexpr size_t kMaxLineBytes = 80;
  std::multiset<std::string_view> unmatched;
  for (const std::string_view line : Split(other, '\n')) unmatched.insert(Trim(line));
  std::vector<std::string> lines;
  for (const std::string_view raw : Split(text, '\n')) {
    const std::string_view line = Trim(raw);
    if (line.empty() || !unmatched.extract(line).empty()) continue;
    if (lines.size() == kMaxLines) return Join(lines, ", ") + " and more";
    lines.push_back(fmt::format("`{}`", line.substr(0, kMaxLineBytes)));
  }
  return Join(lines, ", ");
}

}  // namespace

std::string SummarizeEdit(std::string_view before, std::string_view after) {
  std::vector<std::string> parts;
  if (const std::string added = LinesOnlyIn(after, before); !added.empty()) {
    parts.push_back("adds " + added);
  }
  if (const std::string removed = LinesOnlyIn(before, after); !removed.empty()) {
    parts.push_back("removes " + removed);
  }
  return parts.empty() ? "changes order or white space" : Join(parts, "; ");
}

}  // namespace flux::checks
