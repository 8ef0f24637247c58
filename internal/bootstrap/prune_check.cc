#include "internal/bootstrap/prune_check.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/former_objects.h"
#include "internal/bootstrap/losses.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/outlook.h"
#include "internal/bootstrap/path_build.h"
#include "internal/checks/pruning.h"
#include "internal/checks/variables.h"
#include "internal/cluster/prune_labels.h"

namespace flux::bootstrap {
namespace {

using forecast::Forecast;
using forecast::KustomizationForecast;

// Sources that lead to other sources, which are fetched one layer at a time.
constexpr int kMaxFetchRounds = 5;
constexpr Duration kTimeForOptionalFetches = std::chrono::seconds(15);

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
      if (round == kMaxFetchRounds || !(FetchAffectedSources() || FetchForVariables())) return {};
    }
  }

  bool FetchAffectedSources() {
    bool fetched = false;
    for (const auto& [ref, after] : after_.kustomizations) {
      const KustomizationForecast* before = before_.Find(ref);
      if (before == nullptr || !after.unknown || before->input == after.input) continue;
      for (const KustomizationForecast* holding : {before, &after}) {
        const forecast::Source& source = *holding->source;
        if (source.artifact || source.ref == cluster::SourceRef(root_.ns)) continue;
        fetched |= outlook_.Fetch(source.object);
      }
    }
    return fetched;
  }

  // Strict substitution bears on every Kustomization, whatever its source. Only a warning depends
  // on these, so sources that do not answer get little time.
  bool FetchForVariables() {
    if (!request_.is_plan || !checks::BecomesStrict(installation_.controllers, goal_.build.objects))
      return false;
    bool fetched = false;
    for (const auto& [ref, holding] : after_.kustomizations) {
      const forecast::Source& source = *holding.source;
      if (source.artifact || source.ref == cluster::SourceRef(root_.ns)) continue;
      if (task_.context.clock().Now() - started_ > kTimeForOptionalFetches) break;
      fetched |= outlook_.Fetch(source.object);
    }
    return fetched;
  }

  Status SortFormerObjects(Prospect& prospect) const {
    ObjectRefs former = cluster::ListedAsOwned(installation_.root);
    if (former.empty() && !installation_.empty()) former = TRY(UnlistedFormerObjects());
    std::erase_if(former, [&](const ObjectRef& ref) { return proposal_.owned.contains(ref); });
    const FormerObjects sorted =
        TRY(bootstrap::SortFormerObjects(task_, former, goal_, after_, live_));
    prospect.dropped = sorted.dropped;
    prospect.released = sorted.released;
    std::erase_if(prospect.released, [&](const ObjectRef& ref) {
      return cluster::ContainsObject(proposal_.owned, ref);
    });
    return {};
  }

  // Of an installation from before there were marks.
  Result<ObjectRefs> UnlistedFormerObjects() const {
    if (request_.previous == nullptr || !present_ ||
        FollowSameRef(installation_.source, goal_.build.source())) {
      return goal_.followed.is_our_branch ? proposal_.owned_before : ObjectRefs();
    }
    const Record& record = *request_.previous;
    const auto build = TRY(
        IfItBuilds(BuildFlux(task_.context, task_.sources(), *present_->files, record.spec.files)));
    return build ? OwnedObjects(*build, TRY(UneditedPaths(record, *present_->files)))
                 : ObjectRefs();
  }

  Status Check(const Prospect& prospect) {
    TRY(CheckMayMove(installation_, goal_));
    TRY(CheckPathStillBuilds());
    TRY(CheckStillManagesItself());
    TRY(CheckUnseenFollowers());
    TRY(CheckLosses(prospect));
    return CheckLossesOnceMerged();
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
      return Refuse("The change would break the sync",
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
    const KustomizationForecast& after = *after_.Find(root_);
    const KustomizationForecast& before = *before_.Find(root_);
    const bool lacks_path = after.unknown && after.unknown->code == ErrorCode::kNotFound;
    const bool leaves =
        !after.unknown && !after.objects.contains(root_) && before.objects.contains(root_);
    if (!Repoints(installation_, goal_) || goal_.follows_other_source() || (!lacks_path && !leaves))
      return {};
    return Refuse(
        "Flux would no longer manage itself",
        fmt::format(
            "Flux is running, and would follow {} at {}, which does not build {}. Make sure "
            "that this path includes Flux's own directory, whole.",
            goal_.build.root()["spec"]["path"].AsString(), goal_.followed.ToString(),
            root_.ToString()));
  }

  Status CheckLosses(const Prospect& prospect) const {
    if (live_.empty() && prospect.dropped.empty()) return {};
    const bool is_move = IsMove(installation_, goal_);
    forecast::TransientLosses transient_losses = TRY(forecast::ForecastTransientLosses(
        task_.context,
        {live_, before_, after_, root_, is_move,
         /*files_change=*/!proposal_.tip.exists, task_.sources().remote_resources.get()}));
    const bool is_held =
        IsHeld(installation_.root) && installation_.root["spec"]["suspend"].AsBool();
    // In a move, the same override may find other files.
    const bool may_delist = !is_move && proposal_.tip.exists && goal_.followed.is_our_branch;
    return Judge(
        {live_, before_, after_, std::move(transient_losses), root_, is_held, proposal_.owned},
        prospect.dropped, may_delist ? proposal_.delisted : ObjectRefs());
  }

  // Where Flux follows a tag or another branch, our commit takes effect later, with no one to ask.
  Status CheckLossesOnceMerged() {
    if (!goal_.ours || !proposal_.before || proposal_.changes.empty() || live_.empty()) return {};
    const FluxBuild& ours = *goal_.ours;
    const Forecast before = TRY(ForecastOurTip());
    const Forecast after =
        TRY(outlook_.Forecast({ours.source(), ours.root(), proposal_.former_directory,
                               proposal_.after, &proposal_.after}));
    ObjectRefs dropped = proposal_.owned_before;
    std::erase_if(dropped, [&](const ObjectRef& ref) {
      return cluster::ContainsObject(after.Find(root_)->objects, ref) ||
             !cluster::ContainsObject(before.Find(root_)->objects, ref);
    });
    return Judge({live_, before, after, {}, root_, false, proposal_.owned}, dropped,
                 proposal_.delisted);
  }

  Status Judge(checks::Transition transition, const ObjectRefs& dropped,
               const ObjectRefs& asked) const {
    transition.exempt.insert(dropped.begin(), dropped.end());
    transition.exempt.insert(asked.begin(), asked.end());
    checks::Risks risks = checks::FindRisks(transition);
    const bool was_ours = request_.previous != nullptr && !proposal_.is_new_cluster;
    TRY(ConfirmLosses(task_, live_, {dropped, asked, root_, was_ours}, risks));
    task_.Warn(TRY(checks::CheckRisks(risks, request_.spec.allow_prune)));
    return {};
  }

  // For a cluster that follows Flux's files as our branch has them now.
  Result<Forecast> ForecastOurTip() {
    const git::Snapshot& tip = proposal_.tip.snapshot;
    return outlook_.Forecast({proposal_.before->source(), proposal_.before->root(),
                              proposal_.former_directory, tip, &tip});
  }

  // Flux's files are in Git, and no earlier attempt in this cluster put them there. Another cluster
  // may follow them, and it would take on our settings.
  Status CheckUnseenFollowers() {
    const bool was_tried_here =
        !installation_.crds.empty() && cluster::IsPartOfFlux(installation_.namespace_object);
    if (was_tried_here || !installation_.root.is_null() || !proposal_.before ||
        request_.spec.read_only || proposal_.changes.empty() || !proposal_.tip.exists ||
        !goal_.followed.is_our_branch ||
        !FollowSameRef(proposal_.before->source(), goal_.build.source())) {
      return {};
    }
    const checks::Risks risks =
        checks::FindRisksToFollowers(TRY(ForecastOurTip()), after_, proposal_.owned_before);
    task_.Warn(TRY(checks::CheckRisks(risks, request_.spec.allow_prune)));
    return {};
  }

  const Task& task_;
  const Request& request_;
  const Repository& repository_;
  const Installation& installation_;
  const Proposal& proposal_;
  const Goal& goal_;
  const ObjectRef root_;
  const LiveObjects live_;
  const TimePoint started_ = task_.context.clock().Now();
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
