#include "provider/bootstrap_git/claims.h"

#include "internal/base/strings.h"
#include "internal/manifests/render.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {
namespace {

using enum RunClaims::Intent;
using tf::Value;

Status ClaimPriorFiles(const Planning& planning, RunClaims::Intent intent) {
  const std::string& branch = planning.services.git()["branch"].AsString();
  return planning.services.claims().ClaimSyncedFiles(
      TRY(LocationOfFiles(planning.change.prior, branch)), intent);
}

// A read-only resource needs its files to stay until its Flux has prune protection. A writing
// resource removes its files when its path changes.
Status ClaimPriorFilesForUpdate(const Planning& planning) {
  const tf::Change& change = planning.change;
  if (!ManagesFiles(change.prior)) {
    if (planning.private_state.GetInstallationRecord().has_prune_labels) return {};
    return ClaimPriorFiles(planning, kKeep);
  }
  if (change.planned[attr::kPath] == change.prior[attr::kPath]) return {};
  return ClaimPriorFiles(planning, kRemove);
}

}  // namespace

Result<std::string> LocationOfFiles(const Value& attributes, const std::string& branch) {
  const manifests::FilePaths paths = TRY(manifests::PathsFor(
      attributes[attr::kPath].AsString(), attributes[attr::kNamespace].AsString()));
  return fmt::format("{} on branch {}", paths.directory, Quote(branch));
}

Status ClaimFilesForCreateOrUpdate(const Planning& planning, const RunClaims::Writer& writer) {
  if (!planning.change.creates()) TRY(ClaimPriorFilesForUpdate(planning));
  const Value& planned = planning.change.planned;
  const Value& branch = planning.services.git()["branch"];
  if (!Value::List(
           {planned[attr::kPath], planned[attr::kNamespace], planned[attr::kGitMode], branch})
           .IsWhollyKnown() ||
      !ManagesFiles(planned)) {
    return {};
  }
  RunClaims& claims = planning.services.claims();
  const std::string location = TRY(LocationOfFiles(planned, branch.AsString()));
  if (!planning.change.creates() && ManagesFiles(planning.change.prior)) {
    const std::string former = TRY(LocationOfFiles(planning.change.prior, branch.AsString()));
    if (former != location) TRY(claims.ClaimDeparture(former, writer));
  }
  return claims.ClaimWrite(location, writer);
}

Status ClaimFilesForDestroy(const Planning& planning, const lifecycle::PriorState& prior) {
  return prior.spec.destroy_removes_files() ? ClaimPriorFiles(planning, kRemove) : Status();
}

}  // namespace flux::provider
