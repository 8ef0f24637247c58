#include "internal/bootstrap/leftovers.h"

#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/push.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/secret_removal.h"
#include "internal/cluster/prune_protection.h"

namespace flux::bootstrap {
namespace {

Status RemoveFormerSecret(const Task& task, const Request& request, const Proposal& proposal) {
  const Spec& spec = request.spec;
  const std::string& ns = spec.namespace_name();
  if (request.previous == nullptr || !request.previous->spec.manage_source_secret ||
      request.previous->provenance.secret_is_foreign || proposal.is_new_cluster) {
    return {};
  }
  const std::string& former = request.previous->spec.files.sync.secret_name;
  const std::string& in_use = proposal.goal.build.source()["spec"]["secretRef"]["name"].AsString();
  const bool is_wanted = former == spec.files.sync.secret_name && !spec.files.anonymous;
  if (is_wanted || former == in_use) return {};
  // Other sources often borrow the bootstrap's credential.
  for (const Node& source :
       TRY(cluster::ListOrEmpty(task, {.api_version = cluster::SourceRef(ns).api_version,
                                       .kind = "GitRepository",
                                       .ns = ns}))) {
    if (source["spec"]["secretRef"]["name"].AsString() == former) return {};
  }
  return cluster::DeleteIfPresent(task, cluster::SecretRef(ns, former));
}

}  // namespace

Status RemoveWhatIsLeft(const Task& task, const Request& request, const CheckedChange& change) {
  const std::string& ns = request.spec.namespace_name();
  const Proposal& proposal = change.proposal;
  const Prospect& prospect = change.prospect;
  TRY(RemoveComponents(task, ns, prospect.dropped));
  TRY(cluster::RemovePruneProtection(task, prospect.released));
  if (!prospect.dropped.empty() || !prospect.released.empty())
    TRY(cluster::ListAsOwned(task, ns, proposal.owned));
  TRY(RemoveFormerSecret(task, request, proposal));
  if (request.previous != nullptr && !proposal.is_new_cluster)
    TRY(RemoveFormerPullSecret(task, request.previous->spec, request.spec, proposal.goal.build));
  if (ChangingOverride(request, proposal).empty() && !HasUnfinishedOverride(change.installation))
    return {};
  return NoteUnfinishedOverride(task, ns, "");
}

}  // namespace flux::bootstrap
