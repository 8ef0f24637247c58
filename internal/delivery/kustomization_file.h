// Who owns the kustomization.yaml in Flux's directory.
//
// The configuration owns it while there is an override. Otherwise the user owns it, in Git, as soon
// as it holds anything that the provider did not write.
//
// In these functions, `unfinished_override` is the value of cluster::kUnfinishedOverrideLabel, and
// `previous` is null for a create.
#pragma once

#include <optional>
#include <string>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/forecast/planned_change.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/repository.h"

namespace flux::delivery {

// Whether `content` is the default, or an override that the provider wrote.
bool ProviderWroteKustomization(std::string_view content, const manifests::FileRecord* previous,
                                std::string_view unfinished_override);

// The text that the file will have if the user owns it, or nothing if the configuration does. If
// the directory has no such file yet, the text comes from the path, branch or URL that Flux is
// leaving, or else from the configuration.
Result<std::optional<std::string>> FindUsersKustomization(const Context& context,
                                                          const source::Repository& repository,
                                                          const manifests::FilesSpec& spec,
                                                          const manifests::FileRecord* previous,
                                                          std::string_view unfinished_override,
                                                          const FileView& tip);

// The path of the recorded kustomization.yaml if the user has taken it over since the last apply.
// Otherwise "".
Result<std::string> FindTakenOverKustomization(const manifests::FileRecord& record,
                                               std::string_view unfinished_override,
                                               const FileView& tip);

// The override that `commit` writes or, if it writes the default, the override that it takes away.
// Otherwise "".
std::string ChangingOverride(const forecast::PlannedCommit& commit,
                             const manifests::FilesSpec& spec,
                             const manifests::FilesSpec* previous);

}  // namespace flux::delivery
