// A repository and a cluster as plain values, for tests of the forecast and of what reads it.
#pragma once

#include <memory>

#include "internal/base/strings.h"
#include "internal/document/merge_patch.h"
#include "internal/document/yaml.h"
#include "internal/forecast/forecast.h"
#include "tests/support/result_matchers.h"

namespace flux::test {

inline document::Node FromYaml(std::string_view text) {
  return Must(document::ParseYaml(text, "test")).at(0);
}

inline std::string ConfigMap(std::string_view name, std::string_view data = "") {
  return fmt::format(
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\n  namespace: ns\ndata: {{{}}}\n",
      name, data);
}

// `spec` is laid over that of a pruning Kustomization of the root's source.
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

inline kube::ObjectRef KustomizationRef(std::string name) {
  return {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "ns", std::move(name)};
}

// The root, called `ns`, syncs ./prod. Only its own GitRepository can be read.
struct ForecastWorld {
  FileMap files;
  std::string root_spec;    // laid over the root's
  std::string source_spec;  // the same, for its GitRepository
  std::map<std::string, std::string> submodules;
  cluster::LiveObjects kustomizations;
  cluster::LiveObjects others;

  forecast::Forecast Run() const {
    const auto view = std::make_shared<MemoryFiles>(files);
    const auto submodule_at = [pins = submodules](std::string_view path) -> Result<std::string> {
      for (const auto& [directory, commit] : pins) {
        if (forecast::IsWithin(path, directory)) return commit;
      }
      return "";
    };
    return Must(forecast::ForecastTree(
        Context(), {.root = FromYaml(FluxKustomization("ns", "./prod", root_spec)),
                    .root_source = FromYaml(fmt::format(
                        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, "
                        "metadata: {{name: ns, namespace: ns}}, spec: {{{}}}}}",
                        source_spec)),
                    .flux_directory = "prod/ns",
                    .kustomizations = &kustomizations,
                    .checkout = [&](const document::Node& source) -> Result<source::Revision> {
                      if (cluster::NameOf(source) != "ns")
                        return Fail(ErrorCode::kUnavailable, "no route");
                      return source::Revision{view, view, submodule_at};
                    },
                    .live = [&](const kube::ObjectRef& ref) -> Result<document::Node> {
                      return cluster::FindObject(others, ref);
                    }}));
  }
};

// The names of what a Kustomization will hold, or "unknown: " and why.
inline std::string Held(const forecast::Forecast& forecast, const std::string& name) {
  const forecast::KustomizationForecast* holding = forecast.Find(KustomizationRef(name));
  if (holding == nullptr) return "absent";
  if (holding->unknown) return "unknown: " + holding->unknown->message;
  std::vector<std::string> names;
  for (const kube::ObjectRef& ref : holding->objects) names.push_back(ref.name);
  return Join(names, " ");
}

}  // namespace flux::test
