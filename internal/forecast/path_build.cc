#include "internal/forecast/path_build.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/document/merge_patch.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/behaviour.h"
#include "internal/manifests/deployment.h"

namespace flux::forecast {
namespace {

using document::Node;

enum class ImageOverlay : uint8_t { kMerge, kReplace };  // see manifests::MergesImageEntries()

void OverlayImage(const Node& image, ImageOverlay overlay, Node& kustomization) {
  Node& images = kustomization.Ensure("images");
  const auto existing = std::ranges::find_if(
      images.items(), [&](const Node& entry) { return entry["name"] == image["name"]; });
  if (existing == images.items().end()) {
    images.Append(image);
    return;
  }
  if (overlay == ImageOverlay::kReplace) {
    *existing = image;
    return;
  }
  // A tag and a digest both choose the version, so setting either replaces both.
  if (!image["newTag"].text().empty() || !image["digest"].text().empty()) {
    existing->Erase("newTag");
    existing->Erase("digest");
  }
  for (const char* field : {"newName", "newTag", "digest"}) {
    if (!image[field].text().empty()) existing->Ensure(field) = image[field];
  }
}

Node WithImages(const Node& spec, ImageOverlay overlay, Node kustomization) {
  for (const Node& image : spec["images"].items()) OverlayImage(image, overlay, kustomization);
  return kustomization;
}

bool ReplacesImageEntries(const Node& object) {
  return manifests::ControllerOf(object) == "kustomize-controller" &&
         !manifests::MergesImageEntries(object);
}

void OverlaySettings(const Node& spec, const FileView& files, const std::string& directory,
                     Node& kustomization) {
  for (const auto& [from, to] :
       {std::pair("targetNamespace", "namespace"), std::pair("namePrefix", "namePrefix"),
        std::pair("nameSuffix", "nameSuffix")}) {
    if (!spec[from].AsString().empty()) kustomization.Ensure(to) = spec[from];
  }
  for (const Node& patch : spec["patches"].items()) kustomization.Ensure("patches").Append(patch);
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
  const Node merged = WithImages(spec, ImageOverlay::kMerge, settings);
  const Node replaced = WithImages(spec, ImageOverlay::kReplace, settings);
  std::vector<Node> objects =
      TRY(kustomize::Build(context, artifact, directory, merged, options)).objects;
  // If the path contains kustomize-controller, that version builds the path once it has started.
  if (replaced != merged && std::ranges::any_of(objects, ReplacesImageEntries)) {
    objects = TRY(kustomize::Build(context, artifact, directory, replaced, options)).objects;
  }
  if (spec["commonMetadata"].is_map()) {
    for (Node& object : objects) {
      document::ApplyMergePatch(object.Ensure("metadata"), spec["commonMetadata"]);
    }
  }
  return objects;
}

}  // namespace flux::forecast
