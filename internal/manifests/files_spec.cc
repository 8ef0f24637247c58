#include "internal/manifests/files_spec.h"

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/build.h"

namespace flux::manifests {

Result<FilePaths> PathsOf(const FilesSpec& spec) {
  return PathsFor(spec.is_self_managed ? spec.sync.path : "", spec.sync.namespace_name);
}

std::string KustomizationText(const FilesSpec& spec) {
  if (!spec.is_self_managed) {
    using document::Node;
    Node resources = Node::List({kComponentsFile});
    if (spec.has_sync()) resources.Append(kSyncFile);
    return document::ToYaml(
        Node::Map({{"patches", Node::List(spec.patches)}, {"resources", std::move(resources)}}));
  }
  return spec.kustomization_override.empty()
             ? std::string(kDefaultKustomization)
             : kustomize::CleanKustomization(spec.kustomization_override);
}

Status CheckAdditionalFileName(std::string_view name) {
  const Result<std::string> clean = CleanPath(name);
  if (!clean || *clean != name || name.empty() || name.contains('\\') ||
      HasControlCharacter(name) || ToLower(fmt::format("/{}/", name)).contains("/.git/")) {
    return Fail(ErrorCode::kInvalid, "{} is not a plain relative path", Quote(name));
  }
  const std::string_view first = name.substr(0, name.find('/'));
  for (const std::string_view reserved : {kComponentsFile, kSyncFile, kKustomizationFile}) {
    if (first == reserved) return Fail(ErrorCode::kInvalid, "{} is generated", reserved);
  }
  return {};
}

}  // namespace flux::manifests
