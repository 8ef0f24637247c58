#include <algorithm>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/map_index.h"
#include "internal/kustomize/builtins.h"

namespace flux::kustomize {
namespace {

// Sets each scalar that it is given to `value`.
FieldVisitor Setter(Resource& resource, Node value, bool only_if_unset = false) {
  return [&resource, value = std::move(value), only_if_unset](Node& field) -> Status {
    TRY(ExpectScalar(field));
    if (!only_if_unset || TextOf(field).empty()) resource.Assign(field, value);
    return {};
  };
}

Status AddEntriesTo(Resource& resource, const Node& entries, const FieldSpecs& fields,
                    Budget& budget) {
  Node shared = entries;
  for (Node::Member& entry : shared.members()) entry.value.set_group(resource.shared.NewGroup());
  return VisitFields(resource.object, fields, Leaf::kMap, [&](Node& map) -> Status {
    if (map.is_null()) return {};
    if (!map.is_map())
      return Fail(ErrorCode::kInvalid, "expected a map, and found {}", DescribeType(map));
    TRY(budget.Spend(shared));
    document::MapIndex index(map);
    for (auto& [key, value] : shared.members()) {
      QuoteIfAmbiguous(value);
      if (Node* old = index.Find(key)) {
        resource.Assign(*old, value);
        // The shared value takes the quotes of one that it replaces.
        value.set_mark(old->mark() == Node::Mark::kQuoted ? Node::Mark::kQuoted
                                                          : Node::Mark::kNone);
      } else {
        NoteNewKey(map, key);
        index.Ensure(key) = value;
      }
      resource.shared.Record(value);
    }
    return {};
  });
}

bool KeepsItsName(const Gvk& gvk) {
  return gvk.kind == "CustomResourceDefinition" || gvk.kind == "Namespace" ||
         (gvk.kind == "APIService" && gvk.group == "apiregistration.k8s.io");
}

Status AddAffixesTo(Resource& resource, const std::string& prefix, const std::string& suffix,
                    const FieldSpecs& fields, Budget& budget) {
  const Gvk original = resource.OriginalId().gvk;
  if (KeepsItsName(original)) return {};
  for (const FieldSpec& spec : fields) {
    if (!original.Matches(spec.gvk)) continue;
    if (spec.path == "metadata/name") {
      resource.RememberId();
      if (!prefix.empty()) resource.history.prefixes.push_back(prefix);
      if (!suffix.empty()) resource.history.suffixes.push_back(suffix);
    }
    TRY(VisitFields(resource.object, {spec}, Leaf::kString, [&](Node& field) -> Status {
      TRY(budget.Spend(prefix.size() + suffix.size()));
      return Setter(resource, Inferred(prefix + field.text() + suffix))(field);
    }));
  }
  return {};
}

Status SetSubjectNamespaces(Node& binding, std::string_view mode, const FieldVisitor& set) {
  Node* subjects = binding.Find("subjects");
  if (subjects == nullptr || subjects->is_null() || mode == "none") return {};
  if (!subjects->is_list()) return Fail(ErrorCode::kInvalid, "subjects must be a list");
  for (Node& subject : subjects->items()) {
    if (!subject.is_map() && !subject.is_null())
      return Fail(ErrorCode::kInvalid, "a subject must be a map");
    const bool chosen = mode == "allServiceAccounts" ? subject["kind"].text() == "ServiceAccount"
                                                     : subject["name"].text() == "default";
    if (chosen) TRY(set(subject.Ensure("namespace")));
  }
  return {};
}

Status SetNamespaceOf(Resource& resource, const Step& step) {
  const FieldVisitor set =
      Setter(resource, step.config["metadata"]["namespace"], step.config["unsetOnly"].AsBool());
  const auto is_binding = [](const Gvk& gvk) {
    return gvk.kind == "RoleBinding" || gvk.kind == "ClusterRoleBinding";
  };
  const ResourceId id = resource.Id();
  resource.RememberId();
  if (!id.cluster_scoped) {
    TRY(VisitPath(resource.object, {.path = "metadata/namespace", .create = true}, Leaf::kString,
                  set));
  }
  if (is_binding(id.gvk)) {
    TRY(SetSubjectNamespaces(resource.object, step.config["setRoleBindingSubjects"].text(), set));
  }
  const bool core = resource.object["apiVersion"].text() == "v1";
  for (const FieldSpec& spec : step.fields) {
    const bool handled = spec.path == "metadata/namespace" ||
                         (spec.path == "subjects/namespace" && is_binding(spec.gvk));
    if (handled || (spec.path == "metadata/name" && !core) || !id.gvk.Matches(spec.gvk)) continue;
    TRY(VisitPath(resource.object, spec, Leaf::kString, set));
  }
  return {};
}

}  // namespace

Status AddEntries(const Step& step, const Directory& directory, Workspace& workspace) {
  const Node& entries = step.config[step.kind == "LabelTransformer" ? "labels" : "annotations"];
  if (IsEmpty(entries)) return {};
  for (Resource& resource : workspace.All()) {
    TRY(resource.Blame(AddEntriesTo(resource, entries, step.fields, directory.session().budget)));
  }
  return {};
}

Status AddAffixes(const Step& step, const Directory& directory, Workspace& workspace) {
  const std::string& prefix = step.config["prefix"].text();
  const std::string& suffix = step.config["suffix"].text();
  Budget& budget = directory.session().budget;
  for (Resource& resource : workspace.All()) {
    // One after the other, since a reference may use the name in between.
    if (!prefix.empty())
      TRY(resource.Blame(AddAffixesTo(resource, prefix, "", step.fields, budget)));
    if (!suffix.empty())
      TRY(resource.Blame(AddAffixesTo(resource, "", suffix, step.fields, budget)));
  }
  return {};
}

Status SetNamespace(const Step& step, const Directory& directory, Workspace& workspace) {
  const std::string& mode = step.config["setRoleBindingSubjects"].text();
  if (!mode.empty() && mode != "defaultOnly" && mode != "allServiceAccounts" && mode != "none") {
    return Fail(ErrorCode::kInvalid,
                "setRoleBindingSubjects must be defaultOnly, allServiceAccounts or none");
  }
  const std::string& name = step.config["metadata"]["namespace"].text();
  if (name.empty()) return {};
  Resources& resources = workspace.All();
  TRY(directory.session().budget.Spend(name.size() * resources.size()));
  for (Resource& resource : resources) TRY(resource.Blame(SetNamespaceOf(resource, step)));
  return CheckDistinct(resources);
}

Status SetReplicas(const Step& step, const Directory& /*directory*/, Workspace& workspace) {
  const std::string& name = step.config["replica"]["name"].text();
  const Node count = step.config["replica"]["count"].AsInt();
  bool found = false;
  for (Resource* resource : workspace.Candidates(name)) {
    if (!resource->WasEverNamed(name)) continue;
    for (const FieldSpec& spec : step.fields) {
      const auto named = [&](const ResourceId& id) {
        return id.name == name && id.gvk.Matches(spec.gvk);
      };
      if (std::ranges::none_of(resource->AllIds(), named)) continue;
      found = true;
      TRY(resource->Blame(
          VisitFields(resource->object, {spec}, Leaf::kString, Setter(*resource, count))));
    }
  }
  if (!found) return Fail(ErrorCode::kInvalid, "no object with replicas is named {}", Quote(name));
  return {};
}

}  // namespace flux::kustomize
