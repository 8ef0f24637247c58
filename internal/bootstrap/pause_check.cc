#include "internal/bootstrap/pause_check.h"

#include <algorithm>

#include "internal/bootstrap/files.h"

namespace flux::bootstrap {
namespace {

// Flux's directory as the record's configuration alone would have it.
Result<FluxBuild> BuildConfigured(const Task& task, const Record& record, const FileView& tip) {
  FilesSpec spec = record.spec.files;
  spec.keep_kustomization = false;
  const FileMap files = TRY(RenderFiles(task.context, task.sources(), spec, &record, &tip));
  return BuildFlux(task.context, task.sources(),
                   MemoryFiles(tip, FileChanges(files.begin(), files.end())), spec);
}

}  // namespace

Result<std::vector<checks::Pause>> FindPauses(const Task& task, const Record& record,
                                              const Installation& installation,
                                              const FluxBuild* in_git, const FileView* tip) {
  const std::string& ns = record.spec.namespace_name();
  const LiveObjects live = installation.Objects();
  if (in_git == nullptr) return checks::FindPauses(ns, live, {}, {});
  std::vector<checks::Pause> pauses = checks::FindPauses(ns, live, in_git->objects, {});
  if (std::ranges::count(pauses, checks::Pause::Origin::kCommit, &checks::Pause::origin) == 0)
    return pauses;
  const std::optional<FluxBuild> configured = TRY(IfItBuilds(BuildConfigured(task, record, *tip)));
  return configured ? checks::FindPauses(ns, live, in_git->objects, configured->objects) : pauses;
}

}  // namespace flux::bootstrap
