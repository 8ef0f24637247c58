#include "internal/checks/edit_summary.h"

#include <gtest/gtest.h>

namespace flux::checks {
namespace {

TEST(SummarizeEdit, ListsAddedAndRemovedLines) {
  const struct {
    const char* name;
    std::string before;
    std::string after;
    std::string summary;
  } cases[] = {
      {"an added line", "a\n", "a\nb\n", "adds `b`"},
      {"a removed line", "a\nb\n", "a\n", "removes `b`"},
      {"a changed line", "  memory: 1Gi\n", "  memory: 3Gi\n",
       "adds `memory: 3Gi`; removes `memory: 1Gi`"},
      {"a repeated line", "a\n", "a\na\n", "adds `a`"},
      {"order", "a\nb\n", "b\na\n", "changes order or white space"},
      {"white space", "a\n", "\n  a\r\n\n", "changes order or white space"},
      {"six lines", "", "1\n2\n3\n4\n5\n6", "adds `1`, `2`, `3`, `4`, `5`, `6`"},
      {"seven lines", "", "1\n2\n3\n4\n5\n6\n7", "adds `1`, `2`, `3`, `4`, `5`, `6` and more"},
      {"a long line", "", std::string(81, 'x'), "adds `" + std::string(80, 'x') + "`"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(SummarizeEdit(each.before, each.after), each.summary);
  }
}

}  // namespace
}  // namespace flux::checks
