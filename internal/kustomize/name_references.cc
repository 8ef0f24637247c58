#include "internal/kustomize/name_references.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

namespace flux::kustomize {
namespace {

// An object that has had another name or namespace.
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

struct Index {
  std::vector<Candidate> all;
  std::map<std::string, Candidates> by_earlier_name;
  // For each original namespace, one of its objects in each current namespace.
  std::map<std::string, std::map<std::string, const Candidate*>> by_original_namespace;

  explicit Index(const Resources& resources) {
    all.reserve(resources.size());
    for (const Resource& resource : resources) {
      Candidate& candidate =
          all.emplace_back(Candidate{&resource, resource.Id(), resource.AllIds()});
      by_original_namespace[std::string(candidate.earlier[0].EffectiveNamespace())].emplace(
          candidate.id.cluster_scoped ? "/" : candidate.id.ns, &candidate);
      candidate.earlier.pop_back();
      for (const ResourceId& had : candidate.earlier) {
        Candidates& named = by_earlier_name[had.name];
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
    if (id_.gvk.kind != "RoleBinding") return;
    for (const Node& subject : resource.object["subjects"].items()) {
      if (subject["kind"].text() == "ServiceAccount" && subject.Find("namespace") != nullptr) {
        subject_namespaces_.insert(subject["namespace"].text());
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

  bool CanSee(const Candidate* other) const {
    return SharesScope(other->id) || subject_namespaces_.contains(other->id.ns);
  }

  // Whether anything in sight started in the namespace. If so, a reference that names the namespace
  // means those objects, and otherwise the ones that are there now.
  bool IsOriginalNamespace(const std::string& name) const {
    const auto found = index_.by_original_namespace.find(name);
    return found != index_.by_original_namespace.end() &&
           std::ranges::any_of(found->second,
                               [&](const auto& entry) { return CanSee(entry.second); });
  }

  Candidates Matching(const std::string& name, const Node* ns) const {
    const auto named = index_.by_earlier_name.find(name);
    if (named == index_.by_earlier_name.end()) return {};
    const bool original = ns != nullptr && IsOriginalNamespace(ns->text());
    Candidates matching;
    for (const Candidate* one : named->second) {
      const bool reachable =
          one->id.gvk.kind == "ServiceAccount" ? CanSee(one) : SharesScope(one->id);
      const ResourceId& placed = original ? one->earlier[0] : one->id;
      if (reachable && (ns == nullptr || placed.EffectiveNamespace() == ns->text()) &&
          std::ranges::all_of(kinds_, [&](const Gvk& kind) { return one->WasOfKind(kind); })) {
        matching.push_back(one);
      }
    }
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
  std::set<std::string> subject_namespaces_;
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
