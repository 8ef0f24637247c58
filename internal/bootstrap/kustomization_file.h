// Whose kustomization.yaml Flux's directory has. It is the configuration's while there is an
// override. Otherwise it is Git's as soon as it holds anything that we did not write.
#pragma once

#include <optional>
#include <string>

#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/repository.h"

namespace flux::bootstrap {

// Terraform records nothing of an apply that fails, so the digest of an override is noted on Flux's
// Namespace from its push until the apply has succeeded. If the configuration is then reverted, the
// file is still known to be ours. An empty `content` removes the note.
Status NoteUnfinishedOverride(const Task& task, const std::string& namespace_name,
                              std::string_view content);
// Puts back the note that `installation` had.
Status RestoreUnfinishedOverride(const Task& task, const Installation& installation);
bool HasUnfinishedOverride(const Installation& installation);

// Whether `content` is the default, or an override that we wrote. `previous` may be null.
bool WeWroteKustomization(std::string_view content, const Record* previous,
                          const Installation& installation);

// The kustomization.yaml that the directory will have, if that is Git's; nothing if it is ours.
// Where the directory has none yet, it is the one at the path, branch or URL that Flux is leaving,
// or else the configured one. `previous` may be null.
Result<std::optional<std::string>> FindGitOwnedKustomization(
    const Task& task, const Repository& repository, const FilesSpec& spec, const Record* previous,
    const Installation& installation, const FileView& tip);

}  // namespace flux::bootstrap
