#include "internal/kustomize/name_references.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

namespace flux::kustomize {
namespace {

// An object that a reference may mean.
struct Candidate {
  const Resource* resource;
  ResourceId id;
  std::vector<ResourceId> earlier;

  bool WasOfKind(const Gvk& kind) const {
    return std::ranges::any_of(earlier,
                               [&](const ResourceId& had) { return had.gvk.Matches(kind); });
  }
};
using Candidates = std::vector<const Candidate*>;

// An object's scope is its namespace as written, or this.
constexpr std::string_view kClusterScope = "/";

struct Index {
  std::vector<Candidate> all;
  // Then by scope, since a base that many tenants include gives them all the same names.
  std::map<std::string, std::map<std::string, Candidates>> by_earlier_name;
  // The scopes that the objects of each original namespace are in now.
  std::map<std::string, std::set<std::string>> by_original_namespace;

  explicit Index(const Resources& resources) {
    all.reserve(resources.size());
    for (const Resource& resource : resources) {
      Candidate& candidate =
          all.emplace_back(Candidate{&resource, resource.Id(), resource.AllIds()});
      const std::string scope(candidate.id.cluster_scoped ? kClusterScope : candidate.id.ns);
      by_original_namespace[std::string(candidate.earlier[0].EffectiveNamespace())].insert(scope);
      candidate.earlier.pop_back();
      for (const ResourceId& had : candidate.earlier) {
        Candidates& named = by_earlier_name[had.name][scope];
        if (named.empty() || named.back() != &candidate) named.push_back(&candidate);
      }
    }
  }
};

// Whether one list of prefixes or suffixes ends with the other.
bool EndAlike(const std::vector<std::string>& a, const std::vector<std::string>& b,
              bool empty_matches) {
  if (a.empty() || b.empty()) return empty_matches || a.size() == b.size();
  const size_t length = std::min(a.size(), b.size());
  return std::ranges::equal(std::span(a).last(length), std::span(b).last(length));
}

// Updates the references that one object makes.
class Referrer {
 public:
  Referrer(Resource& resource, const Index& index)
      : resource_(resource), id_(resource.Id()), index_(index) {
    scopes_ = {std::string(kClusterScope), std::string(id_.EffectiveNamespace())};
    if (scopes_.contains("default")) scopes_.emplace();
    if (id_.gvk.kind != "RoleBinding") return;
    for (const Node& subject : resource.object["subjects"].items()) {
      if (subject["kind"].text() == "ServiceAccount" && subject.Find("namespace") != nullptr) {
        scopes_.insert(subject["namespace"].text());
      }
    }
  }

  Status Update(const FieldSpec& spec, const Gvk& target) {
    kinds_ = {target};
    const Node& role = resource_.object["roleRef"];
    if (spec.path.ends_with("roleRef/name") && role.Find("apiGroup") != nullptr &&
        role.Find("kind") != nullptr) {
      kinds_.push_back({.group = role["apiGroup"].text(), .kind = role["kind"].text()});
    }
    return VisitPath(resource_.object, spec, Leaf::kNothing, [&](Node& field) -> Status {
      if (!field.is_list()) return UpdateOne(field);
      for (Node& item : field.items()) TRY(UpdateOne(item));
      return {};
    });
  }

 private:
  // A reference is a name, or a map with a name and perhaps a namespace.
  Status UpdateOne(Node& reference) {
    if (reference.is_null()) return {};
    Node* name = IsScalar(reference) ? &reference : reference.Find("name");
    if (name == nullptr) return Fail(ErrorCode::kInvalid, "a reference has no name");
    const Candidate* chosen =
        TRY(Choose(Matching(name->text(), reference.Find("namespace")), reference.is_map()));
    if (chosen == nullptr) return {};
    if (name->text() != chosen->id.name) resource_.Assign(*name, Inferred(chosen->id.name));
    if (reference.is_map() && !chosen->id.ns.empty()) {
      const bool added = reference.Find("namespace") == nullptr;
      resource_.Assign(reference.Ensure("namespace"), Inferred(chosen->id.ns));
      if (added) QuoteIfAmbiguous(reference.Ensure("namespace"));
    }
    return {};
  }

  bool SharesScope(const ResourceId& other) const {
    return id_.cluster_scoped || other.cluster_scoped ||
           id_.EffectiveNamespace() == other.EffectiveNamespace();
  }

  // Those in sight that once had the name.
  Candidates OnceNamed(const std::string& name) const {
    const auto named = index_.by_earlier_name.find(name);
    if (named == index_.by_earlier_name.end()) return {};
    Candidates found;
    const auto add = [&](const Candidates& more) {
      found.insert(found.end(), more.begin(), more.end());
    };
    if (id_.cluster_scoped) {
      for (const auto& [scope, candidates] : named->second) add(candidates);
    } else {
      for (const std::string& scope : scopes_) {
        if (const auto in = named->second.find(scope); in != named->second.end()) add(in->second);
      }
    }
    return found;
  }

  // Whether anything in sight started in the namespace. If so, a reference that names the namespace
  // means those objects, and otherwise the ones that are there now.
  bool IsOriginalNamespace(const std::string& name) const {
    const auto found = index_.by_original_namespace.find(name);
    if (found == index_.by_original_namespace.end()) return false;
    const auto holds_some = [&](const std::string& scope) { return found->second.contains(scope); };
    return id_.cluster_scoped || std::ranges::any_of(scopes_, holds_some);
  }

  Candidates Matching(const std::string& name, const Node* ns) const {
    const bool original = ns != nullptr && IsOriginalNamespace(ns->text());
    Candidates matching;
    for (const Candidate* one : OnceNamed(name)) {
      const bool reachable = one->id.gvk.kind == "ServiceAccount" || SharesScope(one->id);
      const ResourceId& placed = original ? one->earlier[0] : one->id;
      if (reachable && (ns == nullptr || placed.EffectiveNamespace() == ns->text()) &&
          std::ranges::all_of(kinds_, [&](const Gvk& kind) { return one->WasOfKind(kind); })) {
        matching.push_back(one);
      }
    }
    std::ranges::sort(matching);  // into the order of the build
    return matching;
  }

  // Among several, prefers those that got the same prefixes and suffixes as the referrer.
  Result<const Candidate*> Choose(Candidates candidates, bool with_namespace) const {
    for (const bool empty_matches : {true, false}) {
      if (candidates.size() <= 1) break;
      std::erase_if(candidates, [&](const Candidate* one) {
        const History& theirs = one->resource->history;
        return !EndAlike(theirs.prefixes, resource_.history.prefixes, empty_matches) ||
               !EndAlike(theirs.suffixes, resource_.history.suffixes, empty_matches);
      });
    }
    if (candidates.empty()) return nullptr;
    const ResourceId& first = candidates[0]->id;
    for (const Candidate* other : candidates) {
      if (other->id.name == first.name && (!with_namespace || other->id.ns == first.ns)) continue;
      return Fail(ErrorCode::kInvalid, "the reference could mean {} or {}", first.ToString(),
                  other->id.ToString());
    }
    return candidates[0];
  }

  Resource& resource_;
  ResourceId id_;
  const Index& index_;
  // In sight of a namespaced object: the cluster, its own namespace and those of its subjects.
  std::set<std::string> scopes_;
  std::vector<Gvk> kinds_;  // what the field being updated refers to; all must match
};

}  // namespace

Status UpdateNameReferences(const Context& context, Resources& resources,
                            const std::vector<NameReference>& references) {
  const Index index(resources);
  for (Resource& resource : resources) {
    TRY(context.Check());
    const Gvk kind = resource.OriginalId().gvk;
    Referrer referrer(resource, index);
    for (const NameReference& reference : references) {
      for (const FieldSpec& spec : reference.referrers) {
        if (kind.Matches(spec.gvk)) TRY(resource.Blame(referrer.Update(spec, reference.target)));
      }
    }
  }
  Tidy(resources);
  return {};
}

}  // namespace flux::kustomize
