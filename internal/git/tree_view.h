#pragma once

#include <memory>
#include <string>

#include "internal/base/file_view.h"
#include "internal/git/objects.h"

namespace flux::git {

enum class Links : bool { kLeftOut, kFollowed };

// The files below the tree `root`, read as they are needed. `read` must be safe to call from
// several threads.
std::shared_ptr<const FileView> ViewTree(std::string root, ObjectReader read, Links links);

// Snapshot::submodule_at, for the same tree.
std::function<Result<std::string>(std::string_view)> SubmoduleFinder(std::string root,
                                                                     ObjectReader read);

}  // namespace flux::git
