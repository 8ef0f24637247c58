#include "internal/bootstrap/losses.h"

#include <deque>

#include "internal/cluster/contents.h"

namespace flux::bootstrap {
namespace {

using checks::Loss;

constexpr size_t kBatchSize = 40;

class Confirmer {
 public:
  Confirmer(const Task& task, const LiveObjects& kustomizations, const Removals& removals,
            checks::Risks& risks)
      : task_(task), kustomizations_(kustomizations), removals_(removals), risks_(risks) {}

  Status Run() {
    std::deque<Loss> pending;
    for (const ObjectRef& ref : removals_.dropped) {
      pending.push_back(
          {ref, {}, "The provider would delete these, which Flux's files no longer hold"});
    }
    if (cluster::FindObject(kustomizations_, removals_.root)["spec"]["prune"].AsBool()) {
      for (const ObjectRef& ref : removals_.asked) {
        if (!removals_.dropped.contains(ref)) pending.push_back({ref, removals_.root});
      }
    }
    const size_t removal_count = pending.size();
    for (Loss& loss : std::exchange(risks_.losses, {})) pending.push_back(std::move(loss));

    for (size_t done = 0; !pending.empty();) {
      const size_t count =
          std::min(pending.size(), std::max(kBatchSize, done == 0 ? removal_count : 0));
      const std::vector<Loss> batch(pending.begin(),
                                    pending.begin() + static_cast<ptrdiff_t>(count));
      pending.erase(pending.begin(), pending.begin() + static_cast<ptrdiff_t>(count));
      std::optional<LiveObjects> live;
      if (risks_.losses.size() < kBatchSize / 2) live = TRY(Read(batch));
      for (const Loss& loss : batch) TRY(Confirm(loss, live, done++ < removal_count, pending));
    }
    return {};
  }

 private:
  // Nothing if the user may not look. Every candidate then counts.
  Result<std::optional<LiveObjects>> Read(const std::vector<Loss>& batch) const {
    std::vector<ObjectRef> refs;
    for (const Loss& loss : batch) {
      if (!IsInAnotherCluster(loss)) refs.push_back(loss.object);
    }
    Result<LiveObjects> live = cluster::ReadLive(task_, refs, cluster::Detail::kMetadata);
    if (FailedWith(live, ErrorCode::kForbidden)) return std::nullopt;
    return TRY(std::move(live));
  }

  bool IsInAnotherCluster(const Loss& loss) const {
    return !cluster::FindObject(kustomizations_, loss.pruned_by)["spec"]["kubeConfig"].is_null();
  }

  Status Confirm(const Loss& loss, const std::optional<LiveObjects>& live, bool is_removal,
                 std::deque<Loss>& pending) {
    bool is_part_of_flux = false;
    if (live && !IsInAnotherCluster(loss)) {
      const Node& object = cluster::FindObject(*live, loss.object);
      if (!checks::WouldBeDeleted(loss, object)) return {};
      is_part_of_flux = cluster::IsPartOfFlux(object);
    }
    if (!seen_.insert(loss.object).second) return {};
    if (is_removal && (removals_.was_ours || is_part_of_flux)) {
      TRY(AddDependants(loss.object));
    } else {
      risks_.losses.push_back(loss);
    }
    const Node& kustomization = cluster::FindObject(kustomizations_, loss.object);
    if (!kustomization.is_null()) {
      for (Loss& held : checks::LossesWith(kustomization)) pending.push_back(std::move(held));
    }
    return {};
  }

  Status AddDependants(const ObjectRef& holder) {
    const Result<std::vector<Node>> dependants = cluster::ListDependants(task_, holder);
    if (FailedWith(dependants, ErrorCode::kForbidden)) {
      risks_.unknowns.push_back(fmt::format("{}, which would be deleted with all that it holds: {}",
                                            holder.ToString(), dependants.error().message));
      return {};
    }
    const std::string cause =
        fmt::format("{} would be deleted, and these with it", holder.ToString());
    for (const Node& object : TRY(dependants)) {
      const ObjectRef ref = ObjectRef::Of(object);
      if (removals_.dropped.contains(ref) || removals_.asked.contains(ref)) continue;
      risks_.losses.push_back({ref, {}, cause});
    }
    return {};
  }

  const Task& task_;
  const LiveObjects& kustomizations_;
  const Removals& removals_;
  checks::Risks& risks_;
  ObjectRefs seen_;
};

}  // namespace

Status ConfirmLosses(const Task& task, const LiveObjects& kustomizations, const Removals& removals,
                     checks::Risks& risks) {
  return Confirmer(task, kustomizations, removals, risks).Run();
}

}  // namespace flux::bootstrap
