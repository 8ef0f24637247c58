#include "internal/kustomize/origin.h"

#include <initializer_list>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/remote.h"
#include "internal/kustomize/source.h"

namespace flux::kustomize {
namespace {

// A YAML map in the order given, without its empty values.
std::string Fields(std::initializer_list<std::pair<const char*, std::string_view>> fields,
                   std::string_view indent = "") {
  std::string yaml;
  for (const auto& [key, value] : fields) {
    if (!value.empty()) yaml.append(indent).append(document::ToYaml(Node::Map({{key, value}})));
  }
  return yaml;
}

// Like CleanPath, but the result may start with "..".
std::string CleanRelativePath(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view part : Split(path, '/')) {
    if (part == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (!part.empty() && part != ".") {
      kept.push_back(part);
    }
  }
  return Join(kept, "/");
}

}  // namespace

Origin Origin::Follow(std::string_view reference) const {
  if (auto base = ParseGitBase(reference)) return {base->directory, base->repository, base->ref};
  return {CleanRelativePath(fmt::format("{}/{}", path, reference)), repository, ref};
}

std::string Origin::OfObject() const {
  return Fields({{"path", path}, {"repo", repository}, {"ref", ref}});
}

std::string Origin::OfStep(const ResourceId& step) const {
  return Fields({{"repo", repository}, {"ref", ref}, {"configuredIn", path}}) + "configuredBy:\n" +
         Fields({{"apiVersion", "builtin"},
                 {"kind", step.gvk.kind},
                 {"name", step.name},
                 {"namespace", step.ns}},
                "  ");
}

std::string OriginOfStep(const Resource& step) {
  const Node& annotation = step.object["metadata"]["annotations"][kOriginAnnotation];
  const Node fields = ReadSettings({.text = annotation.text()}).value_or(Node());
  if (fields.is_null()) return "";
  return Origin{fields["path"].text(), fields["repo"].text(), fields["ref"].text()}.OfStep(
      step.Id());
}

void SetOrigin(Resource& resource, std::string origin) {
  resource.object.Ensure({"metadata", "annotations", kOriginAnnotation}) = std::move(origin);
}

void RecordTransformation(Resource& resource, const std::string& origin) {
  StringMap annotations = resource.Metadata("annotations");
  if (!annotations.emplace(kOriginAnnotation, origin).second) {
    annotations[std::string(kTransformationsAnnotation)] +=
        "- " + ReplaceAll(Trim(origin), "\n", "\n  ") + "\n";
  }
  resource.SetMetadata("annotations", annotations);
}

}  // namespace flux::kustomize
