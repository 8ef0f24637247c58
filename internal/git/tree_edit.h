#pragma once

#include <string>
#include <vector>

#include "internal/base/file_view.h"
#include "internal/git/objects.h"

namespace flux::git {

struct EditedTree {
  std::string root;
  std::vector<Object> new_objects;  // empty if nothing changed
};

// Applies `changes` to the tree `root`, which is empty for no tree at all. Reads only the trees on
// the way to each change. See Remote::Commit() for what is kept and what is refused.
Result<EditedTree> EditTree(const std::string& root, const FileChanges& changes,
                            const ObjectReader& read);

}  // namespace flux::git
