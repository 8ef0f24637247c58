#include "internal/lifecycle/settings_in_git.h"

#include "internal/delivery/seed.h"
#include "internal/lifecycle/read.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/recover.h"

namespace flux::lifecycle {

Result<std::optional<manifests::FilesSpec>> ReadSettingsInGit(const Operation& operation,
                                                              const Request& request,
                                                              const std::string& commit) {
  const source::Repository repository = TRY(OpenRepository(operation, request));
  const source::Branch branch =
      TRY(commit.empty() ? repository.ReadBranch(operation.context)
                         : repository.ReadBranchAt(operation.context, commit));
  const FileView& files = *branch.tip.files;
  manifests::FilesSpec spec = request.spec.files;
  if (!TRY(delivery::HasFluxFiles(files, spec))) return std::nullopt;
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  const auto read = [&](const std::string& path) -> Result<std::string> {
    return TRY(ReadIfPresent(files, path)).value_or("");
  };

  const std::string components_text = TRY(read(paths.components));
  if (auto components = manifests::RecoverComponents(components_text)) {
    components->options.controllers = spec.components.options.controllers;
    spec.components.options = std::move(components->options);
    if (components->version) spec.components.version = components->version->ToString();
  }
  const std::string sync_text = TRY(read(paths.sync));
  if (const auto sync = manifests::RecoverSync(sync_text)) {
    spec.sync.url = sync->url;
    spec.sync.branch = sync->branch;
    spec.sync.interval = sync->interval;
    spec.sync.recurse_submodules = sync->recurse_submodules;
    if (!sync->secret_name.empty()) spec.sync.secret_name = sync->secret_name;
  }
  if (std::string text = TRY(read(paths.kustomization));
      !manifests::IsSameFile(paths.kustomization, text, manifests::KustomizationText(spec)))
    spec.kustomization_override = std::move(text);
  for (auto& [name, content] : spec.additional_files) {
    std::string text = TRY(read(JoinPath(paths.directory, name)));
    if (!manifests::IsSameFile(name, text, content)) content = std::move(text);
  }
  return spec;
}

}  // namespace flux::lifecycle
