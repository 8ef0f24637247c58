#include "internal/kustomize/step.h"

#include <array>
#include <span>
#include <utility>

#include "internal/base/strings.h"
#include "internal/kustomize/builtins.h"
#include "internal/kustomize/shapes.h"

namespace flux::kustomize {
namespace {

Builtin* FindBuiltin(std::string_view kind) {
  static constexpr auto kBuiltins = std::to_array<std::pair<std::string_view, Builtin*>>({
      {"AnnotationsTransformer", AddEntries},
      {"ConfigMapGenerator", Generate},
      {"HashTransformer", [](const Step&, const Directory&,
                             Workspace& workspace) { return AddHashSuffixes(workspace.All()); }},
      {"ImageTagTransformer", SetImages},
      {"LabelTransformer", AddEntries},
      {"NamespaceTransformer", SetNamespace},
      {"PatchJson6902Transformer", ApplyJsonPatch},
      {"PatchStrategicMergeTransformer", ApplyStrategicMergePatches},
      {"PatchTransformer", ApplyPatch},
      {"PrefixSuffixTransformer", AddAffixes},
      {"PrefixTransformer", AddAffixes},
      {"ReplacementTransformer", ApplyReplacements},
      {"ReplicaCountTransformer", SetReplicas},
      {"SecretGenerator", Generate},
      {"SuffixTransformer", AddAffixes},
  });
  for (const auto& [name, builtin] : kBuiltins) {
    if (name == kind) return builtin;
  }
  return nullptr;
}

// Collects the steps for the fields of one kustomization.
struct Plan {
  const Node& kustomization;
  std::string_view name;
  std::string_view file;
  const Directory& directory;
  std::vector<Step> steps;

  void Add(std::string_view field, const Node& written, std::string kind, Node config,
           FieldSpecs fields) {
    std::string origin;
    if (directory.session().records_origins) {
      origin = directory.origin().Follow(name).OfStep({.gvk = {.kind = kind}});
    }
    steps.push_back({std::move(kind), std::move(config), std::move(fields), std::string(file),
                     fmt::format("{}: {}", Locate(file, written), field), std::move(origin)});
  }

  // One step, whose config has the field's value at `path`, unless that value is empty.
  void AddIfSet(std::string_view field, const char* kind,
                std::initializer_list<std::string_view> path, FieldSpecs fields = {}) {
    const Node& value = kustomization[field];
    if (IsEmpty(value) || value == Node("")) return;
    Node config;
    config.Ensure(path) = value;
    Add(field, value, kind, std::move(config), std::move(fields));
  }

  // A step for each of the field's items, whose config has the item at `path`. Returns those steps.
  std::span<Step> AddEach(std::string_view field, const char* kind,
                          std::initializer_list<std::string_view> path = {},
                          const FieldSpecs& fields = {}) {
    const std::vector<Node>& items = kustomization[field].items();
    for (size_t i = 0; i < items.size(); ++i) {
      Node config;
      config.Ensure(path) = items[i];
      Add(fmt::format("{}[{}]", field, i), items[i], kind, std::move(config), fields);
    }
    return std::span(steps).last(items.size());
  }
};

void InheritOptions(Node& options, const Node& shared) {
  for (const std::string_view key : {"labels", "annotations"}) {
    StringMap entries = ToStringMap(options[key]);
    entries.merge(ToStringMap(shared[key]));
    SetStringMap(options, key, entries);
  }
  for (const std::string_view key : {"disableNameSuffixHash", "immutable"}) {
    if (shared[key].AsBool()) options.Ensure(key) = true;
  }
}

// Turns an item of `labels` into a LabelTransformer's config.
Status ConfigureLabels(Step& step, const FieldConfig& config) {
  const Node item = std::exchange(step.config, {});
  step.config.Ensure("labels") = item["pairs"];
  step.fields = ToFieldSpecs(item["fields"]);
  TRY(MergeFieldSpecs(step.fields, config.For("labels")));
  if (item["includeSelectors"].AsBool())
    return MergeFieldSpecs(step.fields, config.For("commonLabels"));
  if (item["includeTemplates"].AsBool())
    TRY(MergeFieldSpecs(step.fields, config.For("templateLabels")));
  return MergeFieldSpecs(step.fields, {{.path = "metadata/labels", .create = true}});
}

Status RunStep(const Step& step, const Directory& directory, Workspace& workspace) {
  TRY(FindBuiltin(step.kind)(step, directory, workspace));
  if (step.origin.empty() || !step.kind.ends_with("Transformer")) return {};
  Resources& resources = workspace.All();
  for (size_t i = 0; i < step.transformations; ++i) {
    TRY(directory.session().budget.Spend(step.origin.size() * resources.size()));
    for (Resource& resource : resources) RecordTransformation(resource, step.origin);
  }
  return {};
}

}  // namespace

std::vector<Step> GeneratorSteps(const Node& kustomization, std::string_view name,
                                 std::string_view file, const Directory& directory) {
  Plan plan{kustomization, name, file, directory};
  plan.AddEach("configMapGenerator", "ConfigMapGenerator");
  plan.AddEach("secretGenerator", "SecretGenerator");
  for (Step& step : plan.steps) {
    InheritOptions(step.config.Ensure("options"), kustomization["generatorOptions"]);
    if (Node env = step.config["env"]; !env.text().empty())
      step.config.Ensure("envs").Append(std::move(env));
  }
  return std::move(plan.steps);
}

Result<std::vector<Step>> TransformerSteps(const Node& kustomization, std::string_view name,
                                           std::string_view file, const Directory& directory,
                                           const FieldConfig& config) {
  Plan plan{kustomization, name, file, directory};
  plan.AddIfSet("patchesStrategicMerge", "PatchStrategicMergeTransformer", {"paths"});
  plan.AddEach("patches", "PatchTransformer");
  plan.AddIfSet("namespace", "NamespaceTransformer", {"metadata", "namespace"},
                config.For("namespace"));
  plan.AddIfSet("namePrefix", "PrefixTransformer", {"prefix"}, config.For("namePrefix"));
  plan.AddIfSet("nameSuffix", "SuffixTransformer", {"suffix"}, config.For("nameSuffix"));
  for (Step& step : plan.AddEach("labels", "LabelTransformer")) {
    TRY(While(step.label, ConfigureLabels(step, config)));
  }
  // With `labels` alone this step changes nothing, but `buildMetadata` shows it.
  if (const Node& common = kustomization["commonLabels"];
      !IsEmpty(common) || !IsEmpty(kustomization["labels"])) {
    plan.Add("commonLabels", common, "LabelTransformer", Node::Map({{"labels", common}}),
             config.For("commonLabels"));
  }
  plan.AddIfSet("commonAnnotations", "AnnotationsTransformer", {"annotations"},
                config.For("commonAnnotations"));
  for (Step& step : plan.AddEach("patchesJson6902", "PatchJson6902Transformer")) {
    Node operations = step.config["patch"];
    step.config.Ensure("jsonOp") = std::move(operations);
  }
  plan.AddEach("replicas", "ReplicaCountTransformer", {"replica"}, config.For("replicas"));
  // One step for a whole list, which then walks the objects once.
  for (const std::string_view field : {"images", "imageTags"}) {
    if (IsEmpty(kustomization[field])) continue;
    plan.AddIfSet(field, "ImageTagTransformer", {"imageTag"}, config.For("images"));
    plan.steps.back().transformations = kustomization[field].items().size();
  }
  plan.AddIfSet("replacements", "ReplacementTransformer", {"replacements"});
  return std::move(plan.steps);
}

Result<Step> ConfiguredStep(Resource config, std::string_view role) {
  const ResourceId id = config.Id();
  Step step{.kind = id.gvk.kind,
            .file = config.location.substr(0, config.location.rfind(':')),
            .label = fmt::format("{}: {}", config.location, id.ToString()),
            .origin = OriginOfStep(config)};
  if (config.object["apiVersion"].text() != "builtin") {
    return Fail(ErrorCode::kInvalid, "{}: plugins are not supported", step.label);
  }
  if (FindBuiltin(step.kind) == nullptr || !step.kind.ends_with(role)) {
    return Fail(ErrorCode::kInvalid, "{}: {} is not supported as a {}", step.label, step.kind,
                ToLower(role));
  }
  step.config = std::move(config.object);
  TRY(While(step.label, Settle(step.config)));
  TRY(Conform(step.config, step.kind, step.file));
  step.fields = ToFieldSpecs(step.config["fieldSpecs"]);
  if (FindBuiltin(step.kind) == AddAffixes && step.config["fieldSpecs"].is_null()) {
    return Fail(ErrorCode::kInvalid, "{}: fieldSpecs is missing", step.label);
  }
  return step;
}

Status RunSteps(const std::vector<Step>& steps, const Directory& directory, Resources& resources) {
  Workspace workspace(resources);
  for (const Step& step : steps) {
    TRY(directory.session().context.Check());
    TRY(While(step.label, RunStep(step, directory, workspace)));
  }
  Tidy(resources);
  return {};
}

}  // namespace flux::kustomize
