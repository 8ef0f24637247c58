#pragma once

#include <string>

namespace flux::os {

// Whether all of `text` matches a shell pattern with *, ?, [a-z] and backslash escapes. Slashes and
// leading dots are ordinary characters, and case matters.
bool MatchesGlob(const std::string& pattern, const std::string& text);

}  // namespace flux::os
