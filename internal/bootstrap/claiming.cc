#include "internal/bootstrap/claiming.h"

#include <random>

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/proposal.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/prune_protection.h"

namespace flux::bootstrap {
namespace {

std::string DrawOwnerId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace

Result<checks::Identity> TakeClaim(const Task& task, const Installation& installation,
                                   const Recognition& recognition, const FluxBuild& build) {
  checks::Identity identity = recognition.identity;
  if (identity.owner.empty()) identity.owner = DrawOwnerId();
  const cluster::Claim& seen = recognition.found.claim;
  const bool is_new_owner = seen.owner != identity.owner;
  cluster::Claim wanted{.owner = identity.owner,
                        .place = PlaceOf(build.source(), build.root()).Digest(),
                        .since = is_new_owner ? cluster::SecondsSinceEpoch() : seen.since};
  if (recognition.is_our_cluster()) {
    wanted.moved_from = wanted.place == seen.place ? seen.moved_from : recognition.sync_digest;
  }
  TRY(WithSummary(
      "Cannot claim the installation",
      cluster::SwapClaim(task, build.namespace_name, installation.namespace_object, seen, wanted)));
  return identity;
}

void GiveClaimBack(const Task& task, const Recognition& recognition,
                   const checks::Identity& identity) {
  const checks::FoundFlux& found = recognition.found;
  const Status given =
      cluster::ReplaceOwnClaim(ForCleanUp(task), found.namespace_name, identity.owner, found.claim);
  if (!given) task.Warn("The claim on Flux was not given up", given.error().message);
}

Result<Provenance> ClaimAndProtect(const Task& task, const Record& record) {
  const std::string& ns = record.spec.namespace_name();
  const Repository repository = TRY(OpenRepository(task, {record.spec, &record}));
  const git::BranchTip tip = TRY(repository.ReadTip(task));
  const Goal goal = TRY(FindGoal(task, repository, record.spec, tip.snapshot));
  task.cluster().LearnKinds(goal.build.objects);
  const Installation installation = TRY(ReadInstallation(task, ns));
  const Recognition recognition = TRY(
      Recognize(task, record.spec, &record, installation, &goal.build, tip.snapshot.files.get()));
  if (recognition.standing != checks::Ownership::kOurs || installation.root.is_null())
    return record.provenance;

  Provenance provenance = TRY(WithLastAddress(record, installation.source));
  const ObjectRefs owned =
      OwnedObjects(goal.build, TRY(UneditedPaths(record, *tip.snapshot.files)));
  ObjectRefs listed = cluster::ListedAsOwned(installation.root);
  listed.insert(owned.begin(), owned.end());
  provenance.identity = TRY(TakeClaim(task, installation, recognition, goal.build));
  TRY(cluster::ListAsOwned(task, ns, listed));
  TRY(cluster::ProtectFromPruning(task, owned));
  provenance.is_marked = true;
  return provenance;
}

Task ForCleanUp(const Task& task) {
  return task.Under(task.context.WithStop({}).WithGrace(std::chrono::seconds(3)));
}

}  // namespace flux::bootstrap
