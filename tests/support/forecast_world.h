// A repository and a cluster as plain values, for tests of the forecast and of what reads it.
#pragma once

#include <memory>

#include "internal/base/strings.h"
#include "internal/document/merge_patch.h"
#include "internal/document/yaml.h"
#include "internal/forecast/forecast.h"
#include "tests/support/from_yaml.h"

namespace flux::test {

inline std::string ConfigMap(std::string_view name, std::string_view data = "") {
  return fmt::format(
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\n  namespace: ns\ndata: {{{}}}\n",
      name, data);
}

// A Kustomization that prunes and reads the root's source. `spec` is a merge patch of its spec.
inline std::string FluxKustomization(std::string_view name, std::string_view path,
                                     std::string_view spec = "") {
  document::Node object = FromYaml(fmt::format(
      "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {}, "
      "namespace: ns}}, "
      "spec: {{path: '{}', prune: true, sourceRef: {{kind: GitRepository, name: ns}}}}}}",
      name, path));
  document::ApplyMergePatch(object.Ensure("spec"), FromYaml(fmt::format("{{{}}}", spec)));
  return document::ToYaml(object);
}

// A Flux controller's Deployment, whose image has the tag `tag`.
inline std::string Controller(std::string_view name, std::string_view tag,
                              std::string_view args = "") {
  return fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}, namespace: ns, labels: {{app.kubernetes.io/part-of: flux}}}}
spec: {{template: {{spec: {{containers: [{{name: manager, image: "a/{0}:{1}", args: [{2}]}}]}}}}}})",
                     name, tag, args);
}

inline std::string FluxSource(std::string_view kind, std::string_view name,
                              std::string_view spec = "") {
  return fmt::format(
      "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {}, metadata: {{name: {}, namespace: ns}}, "
      "spec: {{{}}}}}",
      kind, name, spec);
}

inline kube::ObjectRef KustomizationRef(std::string name) {
  return {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "ns", std::move(name)};
}

// The root Kustomization, called `ns`, syncs ./prod. Only its own GitRepository can be read.
struct ForecastWorld {
  FileMap files;
  std::string root_spec;                          // a merge patch of the root's spec
  std::string source_spec;                        // the spec of the root's GitRepository
  std::map<std::string, std::string> submodules;  // the commit of each, by its directory
  cluster::LiveObjects kustomizations;
  cluster::LiveObjects others;  // the live sources, ConfigMaps and Secrets

  void AddLive(std::string_view yaml) {
    const document::Node object = FromYaml(yaml);
    (cluster::IsKustomization(object) ? kustomizations : others)[kube::ObjectRef::Of(object)] =
        object;
  }

  source::Revision Revision() const {
    const auto view = std::make_shared<MemoryFiles>(files);
    const auto submodule_at = [pins = submodules](std::string_view path) -> Result<std::string> {
      for (const auto& [directory, commit] : pins) {
        if (IsWithin(path, directory)) return commit;
      }
      return "";
    };
    return {view, view, submodule_at};
  }

  forecast::Artifact Artifact() const {
    return {Revision(), FromYaml(FluxSource("GitRepository", "ns", source_spec))};
  }

  forecast::Forecast Run() const {
    const auto read_source = [&](const document::Node& source) -> Result<source::Revision> {
      if (cluster::NameOf(source) != "ns") return Fail(ErrorCode::kUnavailable, "no route");
      return Revision();
    };
    const auto read_live = [&](const kube::ObjectRef& ref) -> Result<document::Node> {
      return cluster::FindObject(others, ref);
    };
    return Must(forecast::ForecastTree(
        Context(), {.root = FromYaml(FluxKustomization("ns", "./prod", root_spec)),
                    .root_source = FromYaml(FluxSource("GitRepository", "ns", source_spec)),
                    .flux_directory = "prod/ns",
                    .kustomizations = &kustomizations,
                    .checkout = read_source,
                    .live = read_live}));
  }
};

inline std::string NamesOf(const cluster::ObjectRefs& refs) {
  std::vector<std::string> names;
  for (const kube::ObjectRef& ref : refs) names.push_back(ref.name);
  return Join(names, " ");
}

// The names of the objects that the Kustomization `name` will apply, or "unknown: " and why.
inline std::string Predicted(const forecast::Forecast& forecast, const std::string& name) {
  const forecast::KustomizationForecast* predicted = forecast.Find(KustomizationRef(name));
  if (predicted == nullptr) return "absent";
  return predicted->unknown ? "unknown: " + predicted->unknown->message
                            : NamesOf(predicted->objects);
}

}  // namespace flux::test
