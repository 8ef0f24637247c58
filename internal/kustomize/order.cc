#include "internal/kustomize/order.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace flux::kustomize {
namespace {

// Kinds that are listed first have ranks below 0, and kinds that are listed last above it.
class KindOrder {
 public:
  explicit KindOrder(const Node& lists) {
    int rank = -static_cast<int>(lists["orderFirst"].items().size());
    for (const Node& kind : lists["orderFirst"].items()) ranks_[kind.text()] = rank++;
    for (const Node& kind : lists["orderLast"].items()) ranks_[kind.text()] = ++rank;
  }

  bool Less(const Gvk& a, const Gvk& b) const {
    if (Rank(a) != Rank(b)) return Rank(a) < Rank(b);
    // Kubernetes' own Namespace comes before any custom kind of that name.
    const bool namespaces = a.kind == "Namespace" && b.kind == "Namespace";
    if (namespaces && (a.group.empty() || b.group.empty())) return b.SortKey() < a.SortKey();
    return a.SortKey() < b.SortKey();
  }

 private:
  int Rank(const Gvk& gvk) const {
    const auto found = ranks_.find(gvk.kind);
    return found != ranks_.end() ? found->second : 0;
  }

  std::map<std::string, int> ranks_;
};

const KindOrder& LegacyOrder() {
  static const KindOrder kOrder(ParseTable(R"(
orderFirst: [Namespace, ResourceQuota, StorageClass, CustomResourceDefinition, ServiceAccount,
  PodSecurityPolicy, Role, ClusterRole, RoleBinding, ClusterRoleBinding, ConfigMap, Secret,
  Endpoints, Service, LimitRange, PriorityClass, PersistentVolume, PersistentVolumeClaim,
  Deployment, StatefulSet, CronJob, PodDisruptionBudget]
orderLast: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]
)"));
  return kOrder;
}

void SortByKind(Resources& resources, const KindOrder& order) {
  std::map<Gvk, std::multimap<std::string, size_t>> kinds;
  for (size_t i = 0; i < resources.size(); ++i) {
    const ResourceId id = resources[i].Id();
    kinds[id.gvk].emplace((id.ns.empty() ? "~X" : id.ns) + "|" + id.name, i);
  }
  std::vector<const Gvk*> sorted_kinds;
  sorted_kinds.reserve(kinds.size());
  for (const auto& [gvk, objects] : kinds) sorted_kinds.push_back(&gvk);
  std::ranges::stable_sort(sorted_kinds, [&](auto* a, auto* b) { return order.Less(*a, *b); });

  Resources sorted;
  sorted.reserve(resources.size());
  for (const Gvk* gvk : sorted_kinds) {
    for (const auto& [key, i] : kinds[*gvk]) sorted.push_back(std::move(resources[i]));
  }
  resources = std::move(sorted);
}

}  // namespace

bool KindComesFirst(const Gvk& a, const Gvk& b) { return LegacyOrder().Less(a, b); }

Status Sort(Resources& resources, const Node& sort_options, Order fallback) {
  const std::string& order = sort_options["order"].text();
  const Node& lists = sort_options["legacySortOptions"];
  if (sort_options.is_null() ? fallback == Order::kLegacy : order == "legacy") {
    SortByKind(resources, lists.is_null() ? LegacyOrder() : KindOrder(lists));
  } else if (!sort_options.is_null() && order != "fifo") {
    return Fail(ErrorCode::kInvalid, "sortOptions.order must be fifo or legacy");
  } else if (!lists.is_null()) {
    return Fail(ErrorCode::kInvalid, "sortOptions.legacySortOptions needs the order legacy");
  }
  return {};
}

}  // namespace flux::kustomize
