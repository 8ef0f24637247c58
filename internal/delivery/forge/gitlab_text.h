// GitLab acts on some text in a description even where it is set as code.
#pragma once

#include <string>
#include <string_view>

namespace flux::delivery::forge {

// Changes only white space, so that no line is a quick action and no phrase closes an issue.
std::string DisarmForGitLab(std::string_view description);

}  // namespace flux::delivery::forge
