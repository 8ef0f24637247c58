#include "internal/kustomize/shapes.h"

#include <algorithm>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/scalar.h"
#include "internal/kustomize/source.h"

namespace flux::kustomize {
namespace {

// A shape is text, flag, number, pairs (a map of strings), any, a list of one shape, or a map from
// field names to shapes.
const Node& Shapes() {
  static const Node kShapes = ParseTable(R"(
parts:
- &gvk {group: text, version: text, kind: text}
- &id {<<: *gvk, name: text, namespace: text}
- &selector {<<: *id, labelSelector: text, annotationSelector: text}
- &fields [{<<: *gvk, path: text, create: flag}]
- &metadata {name: text, namespace: text, labels: pairs, annotations: pairs}
- &image {name: text, newName: text, newTag: text, tagSuffix: text, digest: text}
- &replica {name: text, count: number}
- &patch
  {path: text, patch: text, target: *selector, options: {allowNameChange: flag, allowKindChange: flag}}
- &generatorOptions {labels: pairs, annotations: pairs, disableNameSuffixHash: flag, immutable: flag}
- &generator
  {name: text, namespace: text, behavior: text, literals: [text], files: [text], envs: [text],
   env: text, options: *generatorOptions}
- &fieldOptions {delimiter: text, index: number, encoding: text, create: flag}

Replacement: &replacement
  source: {<<: *id, fieldPath: text, options: *fieldOptions}
  sourceValue: text
  targets: [{select: *selector, reject: [*selector], fieldPaths: [text], options: *fieldOptions}]

Kustomization: &kustomization
  {apiVersion: text, kind: text, metadata: *metadata,
   resources: [text], bases: [text], components: [text], crds: [text], configurations: [text],
   generators: [text], transformers: [text], validators: [text], buildMetadata: [text],
   namespace: text, namePrefix: text, nameSuffix: text,
   commonLabels: pairs, commonAnnotations: pairs,
   labels: [{pairs: pairs, includeSelectors: flag, includeTemplates: flag, fields: *fields}],
   patches: [*patch], patchesJson6902: [*patch], patchesStrategicMerge: [text],
   images: [*image], imageTags: [*image], replicas: [*replica],
   replacements: &replacements [{<<: *replacement, path: text}],
   vars: [{name: text, objref: {<<: *id, apiVersion: text}, fieldref: {fieldPath: text}}],
   configMapGenerator: [*generator], secretGenerator: [{<<: *generator, type: text}],
   generatorOptions: *generatorOptions,
   sortOptions: {order: text, legacySortOptions: {orderFirst: [text], orderLast: [text]}},
   openapi: pairs, helmGlobals: any, helmCharts: [any], helmChartInflationGenerator: [any]}
LenientKustomization: *kustomization

Configuration:
  {namePrefix: *fields, nameSuffix: *fields, namespace: *fields, commonLabels: *fields,
   labels: *fields, templateLabels: *fields, commonAnnotations: *fields, images: *fields,
   replicas: *fields, varReference: *fields, nameReference: [{<<: *gvk, fieldSpecs: *fields}]}

ConfigMapGenerator: {<<: *generator, metadata: *metadata}
SecretGenerator: {<<: *generator, metadata: *metadata, type: text}
AnnotationsTransformer: {annotations: pairs, fieldSpecs: *fields}
HashTransformer: {}
ImageTagTransformer: {imageTag: *image, fieldSpecs: *fields}
LabelTransformer: {labels: pairs, fieldSpecs: *fields}
NamespaceTransformer:
  {metadata: *metadata, unsetOnly: flag, setRoleBindingSubjects: text, fieldSpecs: *fields}
PatchJson6902Transformer: {target: *selector, path: text, jsonOp: text}
PatchStrategicMergeTransformer: {paths: [text], patches: text}
PatchTransformer: *patch
PrefixSuffixTransformer: {prefix: text, suffix: text, fieldSpecs: *fields}
PrefixTransformer: {prefix: text, fieldSpecs: *fields}
SuffixTransformer: {suffix: text, fieldSpecs: *fields}
ReplacementTransformer: {replacements: *replacements}
ReplicaCountTransformer: {replica: *replica, fieldSpecs: *fields}
)");
  return kShapes;
}

struct Checker {
  std::string_view file;
  bool ignores_unknown_fields;
  bool takes_numbers_as_text;

  Status Check(Node& value, const Node& shape, const std::string& path) const {
    const std::string& type = shape.text();
    if (type == "any") return {};
    if (type == "text") return CheckText(value, path);
    if (type == "flag")
      return Expect(value.type() == Node::Type::kBool, "true or false", value, path);
    if (type == "number")
      return Expect(value.type() == Node::Type::kInt, "a whole number", value, path);
    if (shape.is_list()) {
      TRY(Expect(value.is_list(), "a list", value, path));
      for (size_t i = 0; i < value.items().size(); ++i) {
        TRY(Check(value.items()[i], shape.items()[0], fmt::format("{}[{}]", path, i)));
      }
      return {};
    }
    TRY(Expect(value.is_map(), "a map", value, path));
    if (shape.is_map()) return CheckFields(value, shape, path);
    for (auto& [key, entry] : value.members()) TRY(CheckText(entry, path + "." + key));
    return {};
  }

  Status Expect(bool fits, std::string_view wanted, const Node& value,
                std::string_view path) const {
    if (fits || value.is_null()) return {};
    return Fail(ErrorCode::kInvalid, "{}: {} must be {}, not {}", Locate(file, value),
                path.empty() ? "the document" : path, wanted, DescribeType(value));
  }

  Status CheckText(Node& value, std::string_view path) const {
    if (value.is_null() || (takes_numbers_as_text && IsScalar(value))) {
      const int line = value.line();
      value =
          value.type() == Node::Type::kFloat ? document::YamlNumber(value.text()) : value.text();
      value.set_line(line);
    }
    return Expect(value.is_string(), IsScalar(value) ? "a string in quotes" : "a string", value,
                  path);
  }

  Status CheckFields(Node& map, const Node& shape, const std::string& path) const {
    // Of two spellings of one name, Go's decoder keeps the later in byte order.
    std::ranges::sort(map.members(), {}, &Node::Member::key);
    for (auto& [key, value] : std::exchange(map.members(), {})) {
      const auto field = std::ranges::find_if(shape.members(), [&name = key](const auto& known) {
        return EqualsIgnoringCase(known.key, name);
      });
      const std::string field_path = path.empty() ? key : path + "." + key;
      if (field == shape.members().end()) {
        if (ignores_unknown_fields) continue;
        return Fail(ErrorCode::kInvalid, "{}: unknown field {}", Locate(file, value),
                    Quote(field_path));
      }
      if (value.is_null()) continue;
      TRY(Check(value, field->value, field_path));
      map.Ensure(field->key) = std::move(value);
    }
    return {};
  }
};

}  // namespace

Status Conform(Node& value, std::string_view name, std::string_view file) {
  const Checker checker{
      .file = file,
      .ignores_unknown_fields = name != "Kustomization" && name != "Configuration",
      .takes_numbers_as_text = name != "Kustomization"};
  return checker.Check(value, Shapes()[name], "");
}

}  // namespace flux::kustomize
