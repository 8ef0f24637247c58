#pragma once

#include <string>
#include <vector>

#include "internal/git/objects.h"

namespace flux::git {

// The sorted paths of the files, links and submodules that differ between two trees. An empty id
// stands for an empty tree. Reads only the directories that differ.
Result<std::vector<std::string>> DiffTrees(const std::string& before, const std::string& after,
                                           const ObjectReader& read);

}  // namespace flux::git
