#include "internal/kustomize/build.h"

#include <algorithm>
#include <utility>

#include "internal/base/strings.h"
#include "internal/kustomize/builtins.h"
#include "internal/kustomize/kustomization.h"
#include "internal/kustomize/layer.h"
#include "internal/kustomize/name_references.h"
#include "internal/kustomize/order.h"

namespace flux::kustomize {
namespace {

bool IsLocalConfig(const Resource& resource) {
  const Node* value =
      resource.object["metadata"]["annotations"].Find("config.kubernetes.io/local-config");
  return value != nullptr && value->text() != "false";
}

bool Asks(const Node& build_metadata, std::string_view option) {
  return std::ranges::any_of(build_metadata.items(),
                             [&](const Node& item) { return item.text() == option; });
}

// Whether an annotation is only for kustomize and its functions.
bool IsBuildAnnotation(std::string_view key) {
  static const Node kInternal = ParseTable(R"(
{allowKindChange, allowNameChange, annotations-migration-resource-id, generatorBehavior,
 helm-generated, id, index, needsHashSuffix, path, prefixes, previousKinds, previousNames,
 previousNamespaces, refBy, seqindent, suffixes})");
  if (key.starts_with(kInternalPrefix))
    return kInternal.Find(key.substr(kInternalPrefix.size())) != nullptr;
  return key == "config.kubernetes.io/index" || key == "config.kubernetes.io/path" ||
         key == "config.k8s.io/id";
}

// Leaves the object as it is printed.
Status Finish(Resource& resource, const Node& build_metadata) {
  StringMap annotations = resource.Metadata("annotations");
  std::erase_if(annotations, [&](const auto& entry) {
    if (entry.first == kOriginAnnotation) return !Asks(build_metadata, "originAnnotations");
    if (entry.first == kTransformationsAnnotation)
      return !Asks(build_metadata, "transformerAnnotations");
    return IsBuildAnnotation(entry.first);
  });
  SetStringMap(resource.object.Ensure("metadata"), "annotations", annotations);
  if (Asks(build_metadata, "managedByLabel")) {
    resource.object.Ensure({"metadata", "labels", "app.kubernetes.io/managed-by"}) =
        "kustomize-v5.8.1";
  }
  return Settle(resource.object);
}

// Does what only the outermost kustomization does.
Result<BuildOutput> BuildRoot(const Layer& root) {
  Session& session = root.directory.session();
  const Node& build_metadata = root.kustomization["buildMetadata"];
  session.records_origins = !IsEmpty(build_metadata);
  Accumulation all;
  TRY(root.ApplyTo(all));

  Resources& resources = all.resources;
  TRY(AddHashSuffixes(resources));
  TRY(UpdateNameReferences(session.context, resources, all.config->name_references));
  TRY(ExpandVars(all.vars, all.config->For("varReference"), session.budget, resources));
  for (const Resource& resource : resources)
    TRY(While(resource.location, CheckObject(resource.object)));
  std::erase_if(resources, IsLocalConfig);
  TRY(While(root.file, CheckDistinct(resources)));
  const Node& sort_options = root.kustomization["sortOptions"];
  TRY(While(Locate(root.file, sort_options), Sort(resources, sort_options, session.options.order)));

  BuildOutput output{.warnings = std::move(session.warnings)};
  output.objects.reserve(resources.size());
  for (Resource& resource : resources) {
    TRY(resource.Blame(Finish(resource, build_metadata)));
    output.objects.push_back(std::move(resource.object));
    output.origins.push_back(resource.location.substr(0, resource.location.rfind(':')));
  }
  return output;
}

}  // namespace

Result<BuildOutput> Build(const Context& context, const FileView& files, std::string_view directory,
                          const BuildOptions& options) {
  if (TRY(files.Stat(directory)) != FileView::Kind::kDirectory) {
    return Fail(ErrorCode::kInvalid, "there is no directory {}", Quote(directory));
  }
  if (options.generate_kustomization && TRY(FindKustomizationFile(files, directory)).empty()) {
    return Build(context, files, directory, TRY(LoadKustomization(files, directory)), options);
  }
  Session session{context, options};
  const Directory root(session, files, directory);
  return BuildRoot(TRY(Layer::Load(root)));
}

Result<BuildOutput> Build(const Context& context, const FileView& files, std::string_view directory,
                          const Node& kustomization, const BuildOptions& options) {
  std::string name = TRY(FindKustomizationFile(files, directory));
  if (name.empty()) name = kKustomizationFile;
  const std::string file = JoinPath(directory, name);
  Node checked = TRY(CheckKustomization(kustomization, file));
  Session session{context, options};
  const Directory root(session, files, directory);
  return BuildRoot({root, std::move(name), file, std::move(checked)});
}

}  // namespace flux::kustomize
