#include "internal/checks/pruning.h"

#include <algorithm>
#include <map>
#include <optional>

#include "internal/base/strings.h"
#include "internal/cluster/prune_labels.h"

namespace flux::checks {
namespace {

using cluster::ContainsObject;
using cluster::ObjectRefs;
using document::Node;
using forecast::KustomizationForecast;
using kube::ObjectRef;

constexpr size_t kMaxCauses = 10;

void AddChangedFields(const Node& before, const Node& after,
                      std::initializer_list<const char*> fields, std::string_view whose,
                      std::vector<std::string>& changes) {
  for (const char* field : fields) {
    if (before["spec"][field] != after["spec"][field]) {
      changes.push_back(fmt::format("{} {}", whose, field));
    }
  }
}

// Names what changes for a Kustomization, as in "the change to its path and its source's ref".
std::string DescribeChange(const KustomizationForecast* before,
                           const KustomizationForecast& after) {
  std::vector<std::string> changes;
  if (before != nullptr) {
    // A default that only the live object has is not a change.
    if (!HaveSameSettings(*before, after)) {
      AddChangedFields(before->kustomization, after.kustomization,
                       {"path", "components", "namePrefix", "nameSuffix", "patches", "postBuild",
                        "targetNamespace"},
                       "its", changes);
    }
    if (before->source->ref != after.source->ref) {
      changes.emplace_back("its sourceRef");
    } else {
      AddChangedFields(before->source->object, after.source->object,
                       {"url", "ref", "ignore", "include", "recurseSubmodules", "sparseCheckout"},
                       "its source's", changes);
    }
    if (changes.empty() && !HaveSameSettings(*before, after)) changes.emplace_back("its variables");
  }
  return "the change to " + (changes.empty() ? "its files" : Join(changes, " and "));
}

// Compares the inventory of one live Kustomization with its forecasts.
class InventoryComparison {
 public:
  InventoryComparison(const Transition& transition, const Node& live,
                      const KustomizationForecast& after)
      : transition_(transition),
        ref_(ObjectRef::Of(live)),
        before_(transition.before.Find(ref_)),
        after_(after),
        inventory_(cluster::InventoryOf(live)) {
    std::erase_if(inventory_, [&](const ObjectRef& object) { return IsExempt(object); });
  }

  void AddTo(Risks& risks) const {
    if (inventory_.empty()) return;
    if (const std::optional<std::string> why = WhyUnknown()) {
      risks.unknowns.push_back(
          fmt::format("{}, after {}: {}", ref_.ToString(), DescribeChange(before_, after_), *why));
      return;
    }
    for (const ObjectRef& object : inventory_) {
      if (!forecast::ContainsOrReplaces(after_.objects, object) && IsCausedByChange(object)) {
        risks.losses.push_back({object, ref_, DescribeRemoval()});
      } else if (IsTransientLoss(object)) {
        risks.losses.push_back({object, ref_, DescribeTransientLoss()});
      }
    }
  }

 private:
  bool IsExempt(const ObjectRef& object) const {
    return ref_ == transition_.root && ContainsObject(transition_.exempt, object);
  }

  // Returns why the effect of the change cannot be forecast, or nullopt if it can.
  std::optional<std::string> WhyUnknown() const {
    if (after_.unknown) {
      const bool has_same_input =
          before_ != nullptr && before_->unknown && before_->input == after_.input;
      return has_same_input ? std::nullopt : std::optional(after_.unknown->message);
    }
    if (before_ == nullptr) return std::nullopt;
    const auto has_unmatched_unnamed = [&](const KustomizationForecast& one,
                                           const KustomizationForecast& other) {
      return std::ranges::any_of(one.unnamed, [&](const ObjectRef& object) {
        return !forecast::ContainsOrReplaces(other.objects, object) && !IsExempt(object);
      });
    };
    const auto is_removed = [&](const ObjectRef& object) {
      return !forecast::ContainsOrReplaces(after_.objects, object) && IsCausedByChange(object);
    };
    if (has_unmatched_unnamed(*before_, after_) ||
        (has_unmatched_unnamed(after_, *before_) && std::ranges::any_of(inventory_, is_removed))) {
      return "some of its objects are named after values that are encrypted or cannot be read";
    }
    return std::nullopt;
  }

  // Whether the change is why `object` is no longer built. False if Flux would prune it anyway.
  bool IsCausedByChange(const ObjectRef& object) const {
    // The forecast is unknown but its input is unchanged, so only objects from Flux's own directory
    // can differ.
    if (after_.unknown) return ContainsObject(before_->objects, object);
    const bool is_suspended_by_provider =
        ref_ == transition_.root && transition_.root_is_suspended_by_provider;
    return before_ == nullptr || before_->unknown || is_suspended_by_provider ||
           ContainsObject(before_->objects, object);
  }

  bool IsTransientLoss(const ObjectRef& object) const {
    const auto found = transition_.transient_losses.find(ref_);
    return found != transition_.transient_losses.end() && ContainsObject(found->second, object);
  }

  std::string DescribeRemoval() const {
    return fmt::format("{} would prune these. After {}, {} in {} no longer builds them",
                       ref_.ToString(), DescribeChange(before_, after_),
                       Quote(after_.kustomization["spec"]["path"].AsString()),
                       after_.source->ref.ToString());
  }

  std::string DescribeTransientLoss() const {
    return fmt::format(
        "{} could prune these and then create them again. During {}, it may sync its old settings "
        "with the new files, or the reverse, and that does not build them. Change the settings and "
        "the files in separate applies",
        ref_.ToString(), DescribeChange(before_, after_));
  }

  const Transition& transition_;
  const ObjectRef ref_;
  const KustomizationForecast* before_;
  const KustomizationForecast& after_;
  std::vector<ObjectRef> inventory_;
};

std::string DescribeLosses(const std::vector<Loss>& losses) {
  std::vector<std::string_view> causes;
  std::map<std::string_view, std::vector<std::string>> objects;
  for (const Loss& loss : losses) {
    if (!objects.contains(loss.cause)) causes.push_back(loss.cause);
    objects[loss.cause].push_back(loss.object.ToString());
  }
  std::vector<std::string> paragraphs;
  size_t shown = 0;
  for (const std::string_view cause :
       std::span(causes).first(std::min(causes.size(), kMaxCauses))) {
    paragraphs.push_back(fmt::format("{}:{}", cause, Bullets(objects[cause])));
    shown += objects[cause].size();
  }
  if (shown < losses.size()) {
    paragraphs.push_back(
        fmt::format("Up to {} more objects would be deleted too.", losses.size() - shown));
  }
  return Join(paragraphs, "\n\n");
}

}  // namespace

Risks FindRisks(const Transition& transition) {
  Risks risks;
  const auto compare = [&](const Node& live) {
    const KustomizationForecast* after = transition.after.Find(ObjectRef::Of(live));
    if (after == nullptr || cluster::IsTerminating(live)) return;
    // Either spec may prune, since the Kustomization can sync before its new spec is applied.
    if (!live["spec"]["prune"].AsBool() && !after->kustomization["spec"]["prune"].AsBool()) return;
    InventoryComparison(transition, live, *after).AddTo(risks);
  };
  // The root's losses explain the others, so they come first.
  compare(cluster::FindObject(transition.live, transition.root));
  for (const auto& [ref, live] : transition.live) {
    if (ref != transition.root) compare(live);
  }
  return risks;
}

Risks FindRisksToFollowers(const forecast::Forecast& before, const forecast::Forecast& after,
                           const ObjectRefs& prune_disabled) {
  Risks risks;
  for (const auto& [ref, current] : before.kustomizations) {
    const KustomizationForecast* next = after.Find(ref);
    if (next == nullptr || next->unknown || !current.kustomization["spec"]["prune"].AsBool())
      continue;
    for (const ObjectRef& object : current.objects) {
      if (forecast::ContainsOrReplaces(next->objects, object) || prune_disabled.contains(object))
        continue;
      risks.losses.push_back(
          {object, ref,
           fmt::format("Git already has Flux's files at this path, with other "
                       "settings. In any cluster that follows them, {} would prune these after {}",
                       ref.ToString(), DescribeChange(&current, *next))});
    }
  }
  return risks;
}

bool WouldBeDeleted(const Loss& loss, const Node& live) {
  if (live.is_null() || cluster::IsTerminating(live)) return false;
  if (loss.pruned_by.name.empty()) return !cluster::IsKeptByUser(live);
  return !cluster::IsProtectedFromPruning(live) && cluster::AppliedBy(live) == loss.pruned_by;
}

std::vector<Loss> LossesFromDeleting(const Node& kustomization) {
  if (!cluster::PrunesWhenDeleted(kustomization)) return {};
  const ObjectRef ref = ObjectRef::Of(kustomization);
  const std::string cause =
      fmt::format("{} would be deleted, and would prune all of its objects", ref.ToString());
  std::vector<Loss> losses;
  for (ObjectRef& object : cluster::InventoryOf(kustomization)) {
    losses.push_back({std::move(object), ref, cause});
  }
  return losses;
}

Result<Warnings> CheckRisks(const Risks& risks, bool allow_prune) {
  Warnings warnings;
  if (!risks.losses.empty()) {
    const std::string losses = DescribeLosses(risks.losses);
    if (!allow_prune) {
      return Refuse(
          "The change would delete objects",
          losses + "\n\nKeep them in the source, or set allow_prune = true to let them go.");
    }
    warnings.push_back({"Flux will delete objects", losses});
  }
  if (!risks.unknowns.empty()) {
    constexpr const char* kSummary = "Cannot tell what Flux would delete";
    const std::string unknowns =
        "The provider cannot predict what the change does to these, so it cannot rule out "
        "deletions:" +
        Bullets(risks.unknowns);
    if (!allow_prune) {
      return Refuse(
          kSummary,
          unknowns + "\n\nFix the cause, or set allow_prune = true to apply without this check.");
    }
    warnings.push_back({kSummary, unknowns});
  }
  return warnings;
}

}  // namespace flux::checks
