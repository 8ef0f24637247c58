#include "internal/lifecycle/pauses.h"

#include <algorithm>

#include "internal/manifests/file_record.h"
#include "internal/manifests/flux_files.h"

namespace flux::lifecycle {
namespace {

// Flux's directory as the last applied configuration alone would have it, without anyone's edits.
Result<forecast::FluxBuild> BuildConfigured(const Operation& operation, const PriorState& prior,
                                            const FileView& tip) {
  const manifests::FileRecord recorded = prior.file_record();
  manifests::FilesSpec spec = recorded.spec;
  spec.keep_kustomization = false;
  const FileMap files = TRY(
      manifests::RenderFiles(operation.context, operation.build_inputs(), spec, &recorded, &tip));
  return forecast::BuildFlux(operation.build_context(),
                             MemoryFiles(tip, FileChanges(files.begin(), files.end())), spec);
}

}  // namespace

Result<std::vector<checks::Pause>> FindPausesOf(const Operation& operation, const PriorState& prior,
                                                const cluster::Installation& installation,
                                                const forecast::FluxBuild* in_git,
                                                const FileView* tip) {
  const std::string& ns = prior.spec.namespace_name();
  const LiveObjects live = installation.Objects();
  if (in_git == nullptr) return checks::FindPauses(ns, live, {}, {});
  if (!in_git->is_self_managed)
    return checks::FindPauses(ns, live, in_git->objects, in_git->objects);
  std::vector<checks::Pause> pauses = checks::FindPauses(ns, live, in_git->objects, {});
  if (std::ranges::count(pauses, checks::Pause::Origin::kCommit, &checks::Pause::origin) == 0)
    return pauses;
  const std::optional<forecast::FluxBuild> configured =
      TRY(forecast::IfItBuilds(BuildConfigured(operation, prior, *tip)));
  return configured ? checks::FindPauses(ns, live, in_git->objects, configured->objects) : pauses;
}

Result<bool> HasFailedUpdate(const FileView& tip, const manifests::FilesSpec& spec,
                             const cluster::Installation& installation) {
  const std::string& digest = installation.NamespaceLabel(cluster::kFailedUpdateLabel);
  return !digest.empty() && digest == TRY(manifests::DigestFluxFiles(tip, spec));
}

}  // namespace flux::lifecycle
