#pragma once

#include <string_view>

namespace flux {

// Whether all of `text` matches a shell pattern with *, ?, [a-z], [!a-z] or [^a-z], and backslash
// escapes. Slashes and leading dots are ordinary characters, and case matters. Windows has no
// fnmatch(), and the other systems' differ.
bool MatchesGlob(std::string_view pattern, std::string_view text);

}  // namespace flux
