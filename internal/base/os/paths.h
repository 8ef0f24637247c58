// Where the system keeps a user's files, and how it writes a list of paths.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flux::os {

// Each is empty if the environment does not say.
std::string HomeDirectory();
std::string UserCacheDirectory();

// The directories to try for temporary files, in order: the user's choice, then the system's.
std::vector<std::string> TemporaryDirectories();

// The paths in a variable that is written like PATH, without the empty ones.
std::vector<std::string> SplitPathList(std::string_view list);

}  // namespace flux::os
