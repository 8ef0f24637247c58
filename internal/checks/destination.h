// Warns that the apply will create a branch or a path, since its name may be a typo.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "internal/base/file_view.h"
#include "internal/base/warning.h"

namespace flux::checks {

// Warns that `branch`, which is not among the repository's `branches`, will be created. The first
// branch of an empty repository gets no warning.
Warnings CheckNewBranch(std::string_view branch, std::span<const std::string> branches,
                        bool starts_at_default_branch);

// Warns that `path`, a clean path, will be created if `files` lacks it. Most first bootstraps use a
// new path, so the warning is given only if Flux `moves` there from another path, or if `path`
// looks like a typo for an existing directory. Flux's own files are in the subdirectory
// `namespace_name`.
Result<Warnings> CheckNewPath(const FileView& files, std::string_view path,
                              std::string_view namespace_name, bool moves);

}  // namespace flux::checks
