#include "internal/bootstrap/prune_check.h"

#include <algorithm>

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/losses.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/outlook.h"
#include "internal/bootstrap/path_build.h"
#include "internal/checks/pruning.h"
#include "internal/checks/wording.h"
#include "internal/cluster/marks.h"

namespace flux::bootstrap {
namespace {

using forecast::Forecast;
using forecast::Holding;

// Sources that lead to other sources, which are fetched one layer at a time.
constexpr int kMaxFetchRounds = 5;

class Guard {
 public:
  Guard(const Task& task, const Request& request, const Repository& repository,
        const Installation& installation, const Proposal& proposal, LiveObjects kustomizations)
      : task_(task),
        request_(request),
        repository_(repository),
        installation_(installation),
        proposal_(proposal),
        goal_(proposal.goal),
        root_(cluster::RootRef(request.spec.namespace_name())),
        live_(std::move(kustomizations)),
        outlook_(task, repository, live_) {}

  Result<Prospect> Run() {
    if (!live_.empty()) present_ = ReadPresent();
    TRY(ForecastBoth(goal_.build.source(), Followed()));
    Prospect prospect;
    TRY(SortFormerObjects(prospect));
    prospect.verdict = Check(prospect);
    if (!prospect.verdict && !FailedWith(prospect.verdict, ErrorCode::kInvalid)) {
      return std::unexpected(prospect.verdict.error());
    }
    prospect.forecast = std::move(after_);
    // The followed ref's own files send Flux on to yet another ref.
    const Node& onward =
        cluster::FindObject(prospect.forecast.declared, ObjectRef::Of(goal_.build.source()));
    if (prospect.verdict && goal_.standing == Goal::Standing::kRedirected && !onward.is_null()) {
      const bool is_ours = RefChoice::Of(onward).IsBranch(task_.environment.git.branch) &&
                           IsOurAddress(task_.environment.git, onward["spec"]["url"].AsString());
      TRY(ForecastBoth(onward,
                       is_ours ? proposal_.after : ReadFollowedCommit(task_, repository_, onward)));
      prospect.verdict = CheckLosses(prospect);
    }
    return prospect;
  }

 private:
  Result<git::Snapshot> Followed() const {
    if (goal_.followed.remote) return goal_.followed.snapshot;
    return Fail(ErrorCode::kUnavailable, "this machine cannot read {}", goal_.followed.ToString());
  }

  // What the live source would fetch if we changed nothing.
  Result<git::Snapshot> ReadPresent() const {
    const Node& source = installation_.source;
    if (source.is_null()) return present_;
    if (FollowSameRef(source, goal_.build.source())) {
      if (!goal_.followed.is_our_branch) return Followed();
      if (proposal_.tip.exists) return proposal_.tip.snapshot;
    }
    return ReadPresentCommit(task_, repository_, source);
  }

  Status ForecastBoth(const Node& source, const Result<git::Snapshot>& followed) {
    const std::string directory = TRY(PathsOf(request_.spec.files)).directory;
    for (int round = 1;; ++round) {
      after_ = TRY(
          outlook_.Forecast({source, goal_.build.root(), directory, followed, &proposal_.after}));
      if (live_.empty()) return {};
      before_ = TRY(outlook_.Forecast({installation_.source, Unparked(installation_.root),
                                       proposal_.former_directory, present_,
                                       proposal_.tip.exists ? &proposal_.tip.snapshot : nullptr}));
      if (round == kMaxFetchRounds || !FetchAffectedSources()) return {};
    }
  }

  bool FetchAffectedSources() {
    bool fetched = false;
    for (const auto& [ref, after] : after_.holdings) {
      const Holding* before = before_.Find(ref);
      if (before == nullptr || !after.unknown || before->input == after.input) continue;
      for (const Holding* holding : {before, &after}) {
        const forecast::Source& source = *holding->source;
        if (source.artifact || source.ref == cluster::SourceRef(root_.ns)) continue;
        fetched |= outlook_.Fetch(source.object);
      }
    }
    return fetched;
  }

  bool IsStillInGit(const ObjectRef& ref) const {
    return !cluster::FindObject(goal_.build.objects, ref).is_null() ||
           std::ranges::any_of(after_.holdings, [&](const auto& entry) {
             return entry.second.objects.contains(ref);
           });
  }

  Status SortFormerObjects(Prospect& prospect) {
    ObjectRefs former = cluster::ListedAsOwned(installation_.root);
    if (former.empty() && !installation_.empty()) former = TRY(UnlistedFormerObjects());
    std::optional<bool> shares_crds;
    for (ObjectRef ref : former) {
      if (proposal_.owned.contains(ref)) continue;
      bool stays = IsStillInGit(ref) || ref == cluster::NamespaceRef(root_.ns);
      if (!stays && ref.kind == cluster::kCrdKind) {
        if (!shares_crds)
          shares_crds = !TRY(cluster::ListOtherControllers(task_, root_.ns)).empty();
        stays = *shares_crds;
      }
      // A root that does not prune leaves all but Flux's own parts.
      if (!stays && !goal_.build.root()["spec"]["prune"].AsBool()) {
        stays = !cluster::IsPartOfFlux(TRY(cluster::GetOrNull(task_, ref, /*metadata_only=*/true)));
      }
      // Flux then alternates between two sets of files, and either may have it.
      if (goal_.standing == Goal::Standing::kRedirected) stays = true;
      const auto kind = task_.cluster().Resolve(task_.context, ref.api_version, ref.kind);
      if (kind && !kind->namespaced) ref.ns.clear();
      (stays ? prospect.released : prospect.dropped).insert(std::move(ref));
    }
    return {};
  }

  // Of an installation from before there were marks.
  Result<ObjectRefs> UnlistedFormerObjects() const {
    if (request_.previous == nullptr || !present_ ||
        FollowSameRef(installation_.source, goal_.build.source())) {
      return proposal_.owned_before;
    }
    const auto build = TRY(IfItBuilds(BuildFlux(task_.context, task_.sources(), *present_->files,
                                                request_.previous->spec.files)));
    return build ? OwnedObjects(*build, PathsIn(request_.previous->files)) : ObjectRefs();
  }

  Status Check(const Prospect& prospect) {
    TRY(CheckMayMove(installation_, goal_));
    TRY(CheckPathStillBuilds());
    TRY(CheckStillManagesItself());
    return CheckLosses(prospect);
  }

  Status CheckPathStillBuilds() {
    const std::optional<Error>& fault = after_.Find(root_)->unknown;
    if (!fault || fault->code != ErrorCode::kInvalid || goal_.standing == Goal::Standing::kAbsent)
      return {};
    const std::string& path = goal_.build.root()["spec"]["path"].AsString();
    const FluxBuild& former = proposal_.before ? *proposal_.before : goal_.build;
    if (goal_.followed.is_our_branch && !proposal_.changes.empty() &&
        !IsMove(installation_, goal_) &&
        BuildPath(task_, proposal_.tip.snapshot, former.source(), former.root())) {
      return checks::Refuse(
          "The change would break the sync",
          fmt::format("Flux builds all of {}, which builds now and would not after this "
                      "change: {}",
                      path, fault->message));
    }
    task_.Warn("The synced path does not build",
               fmt::format("Flux builds all of {}, which fails on this machine: {}", path,
                           fault->message));
    return {};
  }

  // Nothing would be pruned, but no later change to Flux's files would reach the cluster through
  // Git.
  Status CheckStillManagesItself() const {
    if (before_.Find(root_) == nullptr || cluster::InventoryOf(installation_.root).empty())
      return {};
    const Holding& after = *after_.Find(root_);
    const Holding& before = *before_.Find(root_);
    const bool lacks_path = after.unknown && after.unknown->code == ErrorCode::kNotFound;
    const bool leaves =
        !after.unknown && !after.objects.contains(root_) && before.objects.contains(root_);
    if (!Repoints(installation_, goal_) || goal_.follows_other_source() || (!lacks_path && !leaves))
      return {};
    return checks::Refuse(
        "Flux would no longer manage itself",
        fmt::format(
            "Flux is running, and would follow {} at {}, which does not build {}. Make sure "
            "that this path includes Flux's own directory, whole.",
            goal_.build.root()["spec"]["path"].AsString(), goal_.followed.ToString(),
            root_.ToString()));
  }

  Status CheckLosses(const Prospect& prospect) {
    if (installation_.root.is_null()) TRY(CheckUnseenFollowers());
    if (live_.empty() && prospect.dropped.empty()) return {};
    const ObjectRefs asked = TRY(AskedToRemove());
    forecast::Passages passages = TRY(forecast::ForecastPassages(
        task_.context, {.live = live_,
                        .before = before_,
                        .after = after_,
                        .root = root_,
                        .root_is_suspended = IsMove(installation_, goal_),
                        .files_change = !proposal_.tip.exists,
                        .remote = task_.sources().remote_resources.get()}));
    checks::Transition transition{
        live_,
        before_,
        after_,
        std::move(passages),
        root_,
        IsHeld(installation_.root) && installation_.root["spec"]["suspend"].AsBool(),
        proposal_.owned};
    for (const ObjectRefs* refs : {&asked, &prospect.dropped}) {
      transition.exempt.insert(refs->begin(), refs->end());
    }
    checks::Risks risks = checks::FindRisks(transition);
    Removals removals{.dropped = prospect.dropped,
                      .asked = asked,
                      .root = root_,
                      .was_ours = request_.previous != nullptr && !proposal_.is_new_cluster};
    TRY(ConfirmLosses(task_, live_, removals, risks));
    task_.Warn(TRY(checks::CheckRisks(risks, request_.spec.allow_prune)));
    return {};
  }

  // Flux's files are in Git, and this cluster does not follow them yet. Another one may, and it
  // would take on our settings.
  Status CheckUnseenFollowers() {
    const std::optional<FluxBuild>& present = proposal_.before;
    if (!present || request_.spec.read_only || proposal_.changes.empty() || !proposal_.tip.exists ||
        !FollowSameRef(present->source(), goal_.build.source())) {
      return {};
    }
    const Forecast theirs =
        TRY(outlook_.Forecast({present->source(), present->root(), proposal_.former_directory,
                               proposal_.tip.snapshot, &proposal_.tip.snapshot}));
    task_.Warn(
        TRY(checks::CheckRisks(checks::FindRisksToFollowers(theirs, after_, proposal_.owned_before),
                               request_.spec.allow_prune)));
    return {};
  }

  // The objects that leave Flux's directory because the override no longer lists them, rather than
  // because someone edited kustomization.yaml in Git. In a move, the same override may find other
  // files.
  Result<ObjectRefs> AskedToRemove() const {
    if (request_.previous == nullptr || !proposal_.before || proposal_.is_new_cluster ||
        !proposal_.wrote_former_kustomization || !proposal_.tip.exists ||
        IsMove(installation_, goal_)) {
      return {};
    }
    ObjectRefs asked = cluster::RefsOf(proposal_.before->objects);
    std::erase_if(asked, [&](const ObjectRef& ref) {
      return !cluster::FindObject(goal_.build.objects, ref).is_null();
    });
    return asked;
  }

  const Task& task_;
  const Request& request_;
  const Repository& repository_;
  const Installation& installation_;
  const Proposal& proposal_;
  const Goal& goal_;
  const ObjectRef root_;
  const LiveObjects live_;
  Outlook outlook_;
  Result<git::Snapshot> present_ = Fail(ErrorCode::kNotFound, "there is no source");
  Forecast before_;
  Forecast after_;
};

}  // namespace

Result<Prospect> Foresee(const Task& task, const Request& request, const Repository& repository,
                         const Installation& installation, const Proposal& proposal) {
  LiveObjects kustomizations;
  if (!installation.crds.empty() || !installation.root.is_null()) {
    kustomizations = TRY(cluster::ListKustomizations(task));
  }
  return Guard(task, request, repository, installation, proposal, std::move(kustomizations)).Run();
}

}  // namespace flux::bootstrap
