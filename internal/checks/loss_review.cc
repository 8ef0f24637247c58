#include "internal/checks/loss_review.h"

#include <algorithm>

namespace flux::checks {
namespace {

using cluster::LiveObjects;
using document::Node;
using kube::ObjectRef;

constexpr size_t kRoundSize = 40;
// As many objects as a refusal lists.
constexpr size_t kEnoughLosses = 20;

}  // namespace

LossReview::LossReview(const LiveObjects& kustomizations, Risks candidates, Removals removals)
    : kustomizations_(kustomizations),
      removals_(std::move(removals)),
      confirmed_{.unknowns = std::move(candidates.unknowns)} {
  for (const ObjectRef& ref : removals_.dropped) {
    pending_.push_back(
        {{ref, {}, "The provider would delete these, which Flux's files no longer hold"},
         /*is_removal=*/true});
  }
  if (cluster::FindObject(kustomizations_, removals_.root)["spec"]["prune"].AsBool()) {
    for (const ObjectRef& ref : removals_.delisted) {
      if (!removals_.dropped.contains(ref))
        pending_.push_back({{ref, removals_.root}, /*is_removal=*/true});
    }
  }
  for (Loss& loss : candidates.losses) pending_.push_back({std::move(loss)});
}

// The removals come first, and are all read in the first round.
size_t LossReview::RoundSize() const {
  const auto removals = static_cast<size_t>(
      std::ranges::find(pending_, false, &Candidate::is_removal) - pending_.begin());
  return std::min(pending_.size(), std::max(kRoundSize, removals));
}

bool LossReview::NeedsReading(const Loss& loss) const {
  const bool is_in_this_cluster =
      cluster::FindObject(kustomizations_, loss.pruned_by)["spec"]["kubeConfig"].is_null();
  return is_in_this_cluster && lost_contents_.size() + confirmed_.losses.size() < kEnoughLosses;
}

std::vector<ObjectRef> LossReview::ObjectsToRead() const {
  std::vector<ObjectRef> refs;
  for (size_t i = 0, size = RoundSize(); i < size; ++i) {
    if (NeedsReading(pending_[i].loss)) refs.push_back(pending_[i].loss.object);
  }
  return refs;
}

std::vector<ObjectRef> LossReview::Confirm(const std::optional<LiveObjects>& live) {
  std::vector<ObjectRef> asked_for;
  std::vector<Loss> losses;
  for (size_t left = RoundSize(); left > 0; --left) {
    const Candidate candidate = std::move(pending_.front());
    pending_.pop_front();
    const Loss& loss = candidate.loss;
    const Node* object =
        live && NeedsReading(loss) ? &cluster::FindObject(*live, loss.object) : nullptr;
    if ((object != nullptr && !WouldBeDeleted(loss, *object)) || !seen_.insert(loss.object).second)
      continue;
    if (candidate.is_removal &&
        (removals_.were_ours || (object != nullptr && cluster::IsPartOfFlux(*object)))) {
      asked_for.push_back(loss.object);
    } else {
      losses.push_back(loss);
    }
    if (const Node& kustomization = cluster::FindObject(kustomizations_, loss.object);
        !kustomization.is_null()) {
      for (Loss& pruned : LossesFromDeleting(kustomization))
        pending_.push_back({std::move(pruned)});
    }
  }
  // Only now, since NeedsReading() must give the answers that ObjectsToRead() got.
  confirmed_.losses.insert(confirmed_.losses.end(), losses.begin(), losses.end());
  return asked_for;
}

void LossReview::AddContents(const ObjectRef& removed, const Result<std::vector<Node>>& contents) {
  if (!contents) {
    confirmed_.unknowns.push_back(
        fmt::format("{}, which would be deleted with all that it holds: {}", removed.ToString(),
                    contents.error().message));
    return;
  }
  const std::string cause =
      fmt::format("{} would be deleted, and these with it", removed.ToString());
  for (const Node& object : *contents) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (!removals_.dropped.contains(ref) && !removals_.delisted.contains(ref))
      lost_contents_.push_back({ref, {}, cause});
  }
}

Risks LossReview::risks() const {
  Risks risks = confirmed_;
  risks.losses.insert(risks.losses.begin(), lost_contents_.begin(), lost_contents_.end());
  return risks;
}

}  // namespace flux::checks
