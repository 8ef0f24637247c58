#include "internal/forecast/path_build.h"

#include "internal/base/strings.h"
#include "internal/document/merge_patch.h"
#include "internal/kustomize/build.h"

namespace flux::forecast {
namespace {

using document::Node;

void OverlayImage(const Node& image, Node& kustomization) {
  for (Node& existing : kustomization.Ensure("images").items()) {
    if (existing["name"] == image["name"]) return document::ApplyMergePatch(existing, image);
  }
  kustomization.Ensure("images").Append(image);
}

void OverlaySettings(const Node& spec, const FileView& files, const std::string& directory,
                     Node& kustomization) {
  for (const auto& [from, to] :
       {std::pair("targetNamespace", "namespace"), std::pair("namePrefix", "namePrefix"),
        std::pair("nameSuffix", "nameSuffix")}) {
    if (!spec[from].AsString().empty()) kustomization.Ensure(to) = spec[from];
  }
  for (const Node& patch : spec["patches"].items()) kustomization.Ensure("patches").Append(patch);
  for (const Node& image : spec["images"].items()) OverlayImage(image, kustomization);
  for (const Node& component : spec["components"].items()) {
    const Result<std::string> path = CleanPath(directory + "/" + component.AsString());
    const bool missing =
        path && files.Stat(*path).value_or(FileView::Kind::kMissing) == FileView::Kind::kMissing;
    if (missing && spec["ignoreMissingComponents"].AsBool()) continue;
    kustomization.Ensure("components").Append(component);
  }
}

}  // namespace

Result<std::string> PathOf(const Node& kustomization) {
  return CleanPath(kustomization["spec"]["path"].AsString());
}

Node BuildSettingsOf(const Node& kustomization) {
  Node settings = Node::Map();
  for (const char* field : {"commonMetadata", "components", "images", "namePrefix", "nameSuffix",
                            "patches", "targetNamespace"}) {
    const Node& value = kustomization["spec"][field];
    if (!value.is_null()) settings.Ensure(field) = value;
  }
  return settings;
}

Result<std::vector<Node>> BuildPath(const Context& context, const FileView& artifact,
                                    const Node& kustomization, kustomize::RemoteLoader* remote,
                                    std::string_view only_resource) {
  const Node& spec = kustomization["spec"];
  const std::string directory = TRY(PathOf(kustomization));
  if (TRY(artifact.Stat(directory)) != FileView::Kind::kDirectory) {
    return Fail(ErrorCode::kNotFound, "there is no directory {}", Quote(directory));
  }
  Node settings = TRY(kustomize::LoadKustomization(artifact, directory));
  if (!only_resource.empty()) settings.Ensure("resources") = Node::List({only_resource});
  OverlaySettings(spec, artifact, directory, settings);
  kustomize::BuildOptions options = kustomize::kControllerOptions;
  options.remote = remote;
  std::vector<Node> objects =
      TRY(kustomize::Build(context, artifact, directory, settings, options)).objects;
  if (spec["commonMetadata"].is_map()) {
    for (Node& object : objects) {
      document::ApplyMergePatch(object.Ensure("metadata"), spec["commonMetadata"]);
    }
  }
  return objects;
}

}  // namespace flux::forecast
