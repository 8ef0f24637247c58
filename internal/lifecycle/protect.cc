#include "internal/lifecycle/protect.h"

#include "internal/checks/identity.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/prune_protection.h"
#include "internal/forecast/flux_build.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/render.h"
#include "internal/manifests/file_record.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {

Result<InstallationRecord> ClaimAndProtect(const Operation& operation, const PriorState& prior) {
  const std::string& ns = prior.spec.namespace_name();
  const source::Repository repository = TRY(OpenRepository(operation, {prior.spec, &prior}));
  const source::Revision tip = TRY(repository.ReadBranch(operation.context)).tip;
  const forecast::FluxBuild build =
      prior.spec.is_self_managed()
          ? TRY(FindDesiredState(operation, repository, prior.spec.files, tip)).state.build
          : TRY(BuildConfiguredState(operation, prior.spec.files)).build;
  const cluster::Installation installation = TRY(ReadInstallation(operation, prior.spec));
  const Recognition recognition =
      TRY(Recognize(operation, prior.spec, &prior, installation, &build, tip.files.get()));
  if (recognition.ownership != checks::Ownership::kOurs ||
      (build.has_sync() && installation.root.is_null()))
    return prior.record;

  const ObjectRefs owned =
      forecast::OwnedObjects(build, TRY(manifests::UneditedPaths(prior.file_record(), *tip.files)));
  ObjectRefs listed = cluster::ReadOwnedList(installation.root);
  listed.insert(owned.begin(), owned.end());
  InstallationRecord record = TRY(CompleteRecord(prior, installation));
  record.identity = TRY(TakeClaim(operation, installation, recognition, build));
  if (build.is_self_managed) TRY(cluster::WriteOwnedList(operation, ns, listed));
  TRY(cluster::ProtectFromPruning(operation, owned));
  record.has_prune_labels = true;
  return record;
}

}  // namespace flux::lifecycle
