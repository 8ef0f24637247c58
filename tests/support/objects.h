// Small Kubernetes objects in the namespace `ns`, and merge patches that vary them in tables.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "internal/cluster/objects.h"
#include "internal/document/merge_patch.h"
#include "tests/support/from_yaml.h"

namespace flux::test {

inline constexpr const char* kFluxPart = "metadata: {labels: {app.kubernetes.io/part-of: flux}}";
inline constexpr const char* kTerminating = "metadata: {deletionTimestamp: '2027-01-15T08:00:00Z'}";
inline constexpr const char* kSubstitutes = "spec: {postBuild: {substitute: {a: b}}}";
inline constexpr const char* kSuspendedByProvider =
    "spec: {suspend: true}, metadata: {managedFields: "
    "[{manager: flux-move, operation: Apply, fieldsV1: {'f:spec': {'f:suspend': {}}}}]}";

// The patch that adds one of kustomize-controller's annotations, such as "force: enabled".
inline std::string Marked(std::string_view mark) {
  return fmt::format("metadata: {{annotations: {{kustomize.toolkit.fluxcd.io/{}}}}}", mark);
}

// The patch that adds the labels of an object which the Kustomization `name` has applied.
inline std::string AppliedAs(std::string_view name) {
  return fmt::format(
      "metadata: {{labels: {{kustomize.toolkit.fluxcd.io/namespace: ns, "
      "kustomize.toolkit.fluxcd.io/name: {}}}}}",
      name);
}

// `fields` is a merge patch, written as a YAML flow map without its braces.
inline document::Node Patched(document::Node object, std::string_view fields) {
  document::ApplyMergePatch(object, FromYaml(fmt::format("{{{}}}", fields)));
  return object;
}

inline document::Node Stub(const kube::ObjectRef& ref, std::string_view fields = "") {
  return Patched(cluster::StubOf(ref), fields);
}

inline kube::ObjectRef ConfigMapRef(std::string name) {
  return {"v1", "ConfigMap", "ns", std::move(name)};
}

// The root source, which follows the branch "main".
inline document::Node SourceObject(std::string_view fields = "") {
  return Patched(FromYaml(R"(
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: ns, namespace: ns}
spec: {url: 'https://git.test/fleet.git', ref: {branch: main}})"),
                 fields);
}

// The root Kustomization, which syncs ./prod and prunes.
inline document::Node RootObject(std::string_view fields = "") {
  return Patched(FromYaml(R"(
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ns, namespace: ns}
spec: {path: ./prod, prune: true, sourceRef: {kind: GitRepository, name: ns}})"),
                 fields);
}

inline document::Node WithInventory(document::Node kustomization, const cluster::ObjectRefs& refs) {
  for (const kube::ObjectRef& ref : refs) {
    const std::string id = fmt::format("{}_{}_{}_{}", ref.ns, ref.name, ref.group(), ref.kind);
    kustomization.Ensure({"status", "inventory", "entries"})
        .Append(document::Node::Map({{"id", id}, {"v", "v1"}}));
  }
  return kustomization;
}

inline cluster::LiveObjects ByRef(const std::vector<document::Node>& objects) {
  cluster::LiveObjects live;
  for (const document::Node& object : objects) live[kube::ObjectRef::Of(object)] = object;
  return live;
}

}  // namespace flux::test
