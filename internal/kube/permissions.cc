#include "internal/kube/permissions.h"

#include <deque>
#include <map>
#include <vector>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/kube/normalize.h"

namespace flux::kube {
namespace {

// One verb on one resource in one namespace: what a single access review asks.
struct Permission {
  std::string verb;
  std::string group;
  std::string plural;
  std::string ns;

  auto operator<=>(const Permission&) const = default;
};

struct Need {
  ObjectRef target;
  bool only_if_absent = false;
};

using Needs = std::map<Permission, std::vector<Need>>;

Result<bool> IsAllowed(const Context& context, Client& client, const Permission& permission,
                       const std::string& name = "") {
  Node review =
      Node::Map({{"apiVersion", "authorization.k8s.io/v1"}, {"kind", "SelfSubjectAccessReview"}});
  review.Ensure({"spec", "resourceAttributes"}) = Node::Map({{"verb", permission.verb},
                                                             {"group", permission.group},
                                                             {"resource", permission.plural},
                                                             {"namespace", permission.ns},
                                                             {"name", name}});
  return TRY(client.Create(context, review))["status"]["allowed"].AsBool();
}

Status AddNeed(const Context& context, Client& client, const std::string& verb, const Need& need,
               Needs& needs) {
  const ObjectRef& ref = need.target;
  const Result<Resource> resolved = client.Resolve(context, ref.api_version, ref.kind);
  // There is no right to lack on a kind that is not served.
  if (FailedWith(resolved, ErrorCode::kNotFound)) return {};
  const Resource resource = TRY(resolved);
  // The server authorises a request for a Namespace as one made inside it.
  const bool is_namespace = resource.Matches("v1", "Namespace");
  const std::string ns = is_namespace ? ref.name : resource.namespaced ? ref.ns : "";
  needs[{verb, resource.group, resource.plural, ns}].push_back(need);
  return {};
}

// A user who is refused a resource as a whole may still hold it by name, or not need to create.
Result<bool> IsMet(const Context& context, Client& client, const Permission& permission,
                   const std::vector<Need>& needs) {
  if (TRY(IsAllowed(context, client, permission))) return true;
  for (const auto& [target, only_if_absent] : needs) {
    if (target.name.empty()) return false;
    if (only_if_absent) {
      const Result<Node> live = client.Get(context, target, {.metadata_only = true});
      if (live) continue;
      if (!FailedWith(live, ErrorCode::kNotFound) && !FailedWith(live, ErrorCode::kForbidden)) {
        TRY(live);
      }
    }
    if (!TRY(IsAllowed(context, client, permission, target.name))) return false;
  }
  return true;
}

std::string DescribeUser(const Context& context, Client& client) {
  const Node review =
      Node::Map({{"apiVersion", "authentication.k8s.io/v1"}, {"kind", "SelfSubjectReview"}});
  const Node reply = client.Create(context, review).value_or(Node());  // served from 1.28
  const std::string& name = reply["status"]["userInfo"]["username"].AsString();
  return name.empty() ? "the configured user" : "the user " + Quote(name);
}

Status CheckNeeds(const Context& context, Client& client, const Needs& needs) {
  const std::vector<Needs::value_type> asked(needs.begin(), needs.end());
  std::deque<bool> is_met(asked.size());
  TRY(ParallelFor(asked.size(), kParallelRequests, [&](size_t i) -> Status {
    is_met[i] = TRY(IsMet(context, client, asked[i].first, asked[i].second));
    return {};
  }));
  std::map<std::string, std::vector<std::string>> lacking;  // a resource, and its verbs
  for (size_t i = 0; i < asked.size(); ++i) {
    if (is_met[i]) continue;
    const Permission& permission = asked[i].first;
    std::string what =
        Resource{.group = permission.group, .plural = permission.plural}.QualifiedName();
    if (!permission.ns.empty()) {
      what += (what == "namespaces" ? " named " : " in namespace ") + permission.ns;
    }
    lacking[what].push_back(permission.verb);
  }
  if (lacking.empty()) return {};
  std::string lines;
  for (const auto& [what, verbs] : lacking)
    lines += fmt::format("\n  {} {}", Join(verbs, ", "), what);
  return Fail(ErrorCode::kForbidden, "at {}, {} is forbidden to:{}", client.address(),
              DescribeUser(context, client), lines);
}

Status CheckEscalation(const Context& context, Client& client, const Node& object) {
  const Result<Node> trial =
      client.Apply(context, NormalizeForApply(object),
                   {.manager = "permission-check", .dry_run = true, .metadata_only = true});
  // Other failures prove nothing here: the namespace, or a binding's role, may be yet to come.
  if (FailedWith(trial, ErrorCode::kForbidden)) TRY(trial);
  return context.Check();
}

}  // namespace

Status CheckPermissions(const Context& context, Client& client, std::span<const Node> to_apply,
                        std::span<const Action> actions) {
  const Result<bool> is_admin = IsAllowed(context, client, {"*", "*", "*"});
  if (FailedWith(is_admin, ErrorCode::kForbidden)) {
    // A user who may not ask may still be allowed to act.
    Log(LogLevel::kWarn, "permissions were not checked: {}", is_admin.error().message);
    return {};
  }
  if (TRY(is_admin)) return {};

  client.LearnKinds(to_apply);
  Needs needs;
  for (const Node& object : to_apply) {
    const ObjectRef ref = ObjectRef::Of(object);
    TRY(AddNeed(context, client, "patch", {ref}, needs));
    TRY(AddNeed(context, client, "create", {ref, true}, needs));
    // To see it established.
    if (IsCrd(object)) TRY(AddNeed(context, client, "get", {ref}, needs));
  }
  for (const auto& [verb, target] : actions) TRY(AddNeed(context, client, verb, {target}, needs));
  TRY(CheckNeeds(context, client, needs));

  return ParallelFor(to_apply.size(), kParallelRequests, [&](size_t i) {
    const bool grants = ObjectRef::Of(to_apply[i]).group() == "rbac.authorization.k8s.io";
    return grants ? CheckEscalation(context, client, to_apply[i]) : Status();
  });
}

}  // namespace flux::kube
