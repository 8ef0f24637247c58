#include <algorithm>
#include <span>

#include "internal/base/strings.h"
#include "internal/kustomize/builtins.h"
#include "internal/kustomize/selector.h"

namespace flux::kustomize {
namespace {

// `reference` after the changes that an item of `images` asks for.
std::string Rewrite(std::string_view reference, const Node& image) {
  // A colon before the first slash belongs to a registry's port.
  const size_t slash = reference.find('/');
  const size_t from = slash == std::string_view::npos ? 0 : slash;
  const size_t at = std::min(reference.find('@', from), reference.size());
  const size_t colon = std::min(reference.find(':', from), at);
  std::string name(reference.substr(0, colon));
  std::string tag(colon < at ? reference.substr(colon + 1, at - colon - 1) : "");
  std::string digest(reference.substr(std::min(at + 1, reference.size())));

  if (!image["newName"].text().empty()) name = image["newName"].text();
  if (!image["newTag"].text().empty() || !image["digest"].text().empty()) {
    tag = image["newTag"].text();
    digest = image["digest"].text();
  } else if (!image["tagSuffix"].text().empty()) {
    tag += image["tagSuffix"].text();
    digest.clear();
  }
  return name + (tag.empty() ? "" : ":") + tag + (digest.empty() ? "" : "@") + digest;
}

// Visits the image of every item of a list called containers or initContainers, at any depth.
Status VisitContainerImages(Node& node, const FieldVisitor& visit) {
  for (Node& item : node.items()) TRY(VisitContainerImages(item, visit));
  for (auto& [key, value] : node.members()) {
    TRY(VisitContainerImages(value, visit));
    if (key != "containers" && key != "initContainers") continue;
    for (Node& container : value.items()) {
      if (!container.is_map() && !container.is_null()) {
        return Fail(ErrorCode::kInvalid, "an item of {} is {}, not a map", key,
                    DescribeType(container));
      }
      if (Node* image = container.Find("image")) TRY(While("image", visit(*image)));
    }
  }
  return {};
}

struct ImageField {
  Resource* resource;
  Node* value;
};

// Most are listed twice, and so get a tagSuffix twice, as they do in kustomize.
Result<std::vector<ImageField>> FindImageFields(Resources& resources, const FieldSpecs& specs) {
  std::vector<ImageField> fields;
  for (Resource& resource : resources) {
    if (resource.object["kind"].text() == "CustomResourceDefinition") continue;
    const FieldVisitor add = [&](Node& value) {
      fields.push_back({&resource, &value});
      return ExpectScalar(value);
    };
    TRY(resource.Blame(VisitContainerImages(resource.object, add)));
    TRY(resource.Blame(VisitFields(resource.object, specs, Leaf::kNothing, add)));
  }
  return fields;
}

Status SetImage(const Node& image, std::span<const ImageField> fields, Session& session) {
  TRY(session.context.Check());
  const Pattern pattern =
      TRY(While("name", Pattern::Compile("^" + image["name"].text() +
                                         R"((:[\w.{}-]*)?(@sha256:[\w.{}-]*)?$)")));
  for (const auto& [resource, value] : fields) {
    if (!pattern.Matches(value->text())) continue;
    resource->Assign(*value, Inferred(Rewrite(value->text(), image)));
    TRY(session.budget.Spend(value->text().size()));
  }
  return {};
}

}  // namespace

Status SetImages(const Step& step, const Directory& directory, Workspace& workspace) {
  const std::vector<ImageField> fields = TRY(FindImageFields(workspace.All(), step.fields));
  const Node& images = step.config["imageTag"];
  if (!images.is_list()) return SetImage(images, fields, directory.session());
  for (const Node& image : images.items()) {
    TRY(While(Locate(step.file, image), SetImage(image, fields, directory.session())));
  }
  return {};
}

}  // namespace flux::kustomize
