#include "internal/bootstrap/compare.h"

#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/manifests/objects.h"

namespace flux::bootstrap {
namespace {

// Without these there would be no controller to leave them to.
bool IsEssential(const Node& object, const Node& root) {
  const ObjectRef ref = ObjectRef::Of(object);
  return cluster::IsPartOfFlux(object) || ref == cluster::RootRef(cluster::NameOf(root)) ||
         ref == cluster::SourceRef(cluster::NameOf(root));
}

}  // namespace

Result<LiveObjects> ReadLiveCounterparts(const Task& task, const FluxBuild& build,
                                         LiveObjects known) {
  LiveObjects live;
  std::vector<ObjectRef> labelled;
  std::vector<ObjectRef> others;
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (live.insert(known.extract(ref)).inserted) continue;
    (cluster::IsPartOfFlux(object) ? labelled : others).push_back(ref);
  }
  live.merge(
      TRY(WithSummary(kCannotReadCluster, cluster::ReadLive(task, labelled, cluster::Detail::kWhole,
                                                            cluster::kPartOfFlux))));
  live.merge(TRY(
      WithSummary(kCannotReadCluster, cluster::ReadLive(task, others, cluster::Detail::kWhole))));
  return live;
}

bool IsOursToApply(const Node& desired, const Node& live, const Node& root) {
  if (manifests::IsSopsEncrypted(desired)) return false;
  if (live.is_null() && IsEssential(desired, root)) return true;
  if (manifests::SubstitutesVariables(root) && manifests::NeedsSubstitution(desired)) return false;
  const manifests::Directives asked = manifests::DirectivesOf(desired);
  if (live.is_null()) return !asked.skip;
  return !asked.skip && !asked.if_not_present && !manifests::DirectivesOf(live).skip;
}

void WarnOfUnknownFields(const Task& task, const ObjectRef& ref,
                         const std::vector<std::string>& fields) {
  if (fields.empty()) return;
  task.Warn("A field is not known to Kubernetes",
            fmt::format("{} is applied without these fields, as Flux applies it:{}\n\nCheck their "
                        "spelling and their indentation in the patch or the file.",
                        ref.ToString(), Bullets(fields)));
}

Result<std::vector<cluster::Comparison>> CompareAll(const Task& task,
                                                    std::span<const Counterparts> objects,
                                                    const Node& root) {
  std::vector<cluster::Comparison> found(objects.size());
  TRY(ParallelFor(objects.size(), cluster::kParallelRequests, [&](size_t i) -> Status {
    const Counterparts& pair = objects[i];
    if (!pair.live->is_null())
      found[i] = TRY(cluster::Compare(task, *pair.built, *pair.live, root, pair.dry_run));
    return {};
  }));
  for (size_t i = 0; i < objects.size(); ++i)
    WarnOfUnknownFields(task, ObjectRef::Of(*objects[i].built), found[i].unknown_fields);
  return found;
}

Result<std::vector<std::string>> DescribeDrift(const Task& task, const Goal& goal,
                                               const LiveObjects& live) {
  const Node& root = goal.build.root();
  std::vector<std::string> drift;
  std::vector<Counterparts> present;
  for (const Node& desired : goal.build.objects) {
    const ObjectRef ref = ObjectRef::Of(desired);
    const Node& found = cluster::FindObject(live, ref);
    if (!IsOursToApply(desired, found, root)) continue;
    if (found.is_null() || cluster::IsTerminating(found)) {
      drift.push_back(ref.ToString() + (found.is_null() ? " is missing" : " is being deleted"));
    } else {
      present.push_back({&desired, &found});
    }
  }
  // Flux then alternates between two sets of files, and no apply could settle it.
  if (goal.standing == Goal::Standing::kRedirected || !goal.followed.remote) return drift;

  const std::vector<cluster::Comparison> compared = TRY(CompareAll(task, present, root));
  for (size_t i = 0; i < present.size(); ++i) {
    if (compared[i].fields.empty()) continue;
    drift.push_back(fmt::format("{} differs in {}", ObjectRef::Of(*present[i].built).ToString(),
                                Join(compared[i].fields, ", ")));
  }
  return drift;
}

}  // namespace flux::bootstrap
