#include "provider/install/schema.h"

#include "internal/base/strings.h"
#include "internal/kustomize/build.h"
#include "provider/common/attribute_names.h"
#include "provider/common/installation_attributes.h"
#include "provider/common/rendering_attributes.h"
#include "provider/install/sync.h"

namespace flux::provider {
namespace {

using document::Node;
using tf::String;
using tf::Value;

tf::Attribute PatchesAttribute() {
  return tf::ObjectList(
      attr::kPatches,
      "Patches for Flux's objects, as in a kustomization. They are applied after all other "
      "settings.",
      {String("patch", "A strategic merge patch or a JSON patch (RFC 6902), as YAML or JSON.")
           .Required(),
       tf::Object(
           "target",
           "The objects to patch. Without it, a strategic merge patch names its own object.",
           {String("group", "The API group."), String("version", "The API version."),
            String("kind", "The kind."), String("name", "The name, or a regular expression."),
            String("namespace", "The namespace."), String("label_selector", "A label selector."),
            String("annotation_selector", "An annotation selector.")})});
}

Node ToPatch(const Value& entry) {
  Node patch = Node::Map({{"patch", kustomize::Dedent(entry["patch"].AsString())}});
  for (const auto& [name, value] : entry["target"].AsStringMap())
    patch.Ensure({"target", ReplaceAll(name, "_selector", "Selector")}) = value;
  return patch;
}

AttributeTable OwnAttributes(manifests::FilesSpec& files) {
  return {SyncEntry(files.sync), {PatchesAttribute(), Field([&files](const Value& patches) {
                                    for (const Value& entry : patches.items())
                                      files.patches.push_back(ToPatch(entry));
                                    return Status();
                                  })}};
}

}  // namespace

AttributeTable InstallAttributes(lifecycle::Spec& spec) {
  return Concatenate(
      Concatenate(ReleaseAndComponentAttributes(spec.files), OwnAttributes(spec.files)),
      InstallationAttributes(spec));
}

tf::Schema InstallSchema() {
  return {
      "Installs Flux in a cluster, and can make it sync from an OCI artifact, a Git repository or "
      "a bucket. Terraform owns Flux's objects, and nothing is written to Git.",
      InstallingSchemaAttributes(InstallAttributes)};
}

Result<lifecycle::Spec> InstallSpecOf(const Value& attributes) {
  lifecycle::Spec spec = TRY(ToStruct(InstallAttributes, attributes));
  spec.files.is_self_managed = false;
  spec.delivery = delivery::NoDelivery();
  spec.manage_source_secret = false;
  return spec;
}

}  // namespace flux::provider
