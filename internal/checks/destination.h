// Warnings about a branch or a path that the apply will make, and that may be a typing error.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "internal/base/file_view.h"
#include "internal/base/warning.h"

namespace flux::checks {

// For a `branch` that is not among the repository's `branches`. The first branch of an empty
// repository gets no warning.
Warnings CheckNewBranch(std::string_view branch, std::span<const std::string> branches,
                        bool starts_at_default_branch);

// For a clean `path`, unless `files` has it. Most first bootstraps are into a new path, so unless
// Flux `moves` there from another, it is named only if it looks like a slip for a directory of
// `files`. `namespace_name` names the directory of Flux's own files in a path.
Result<Warnings> CheckNewPath(const FileView& files, std::string_view path,
                              std::string_view namespace_name, bool moves);

}  // namespace flux::checks
