#include <algorithm>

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

}  // namespace

Status SetImage(const Step& step, const Directory& directory, Resources& resources) {
  const Node& image = step.config["imageTag"];
  const Pattern pattern =
      TRY(While("name", Pattern::Compile("^" + image["name"].text() +
                                         R"((:[\w.{}-]*)?(@sha256:[\w.{}-]*)?$)")));
  for (Resource& resource : resources) {
    if (resource.object["kind"].text() == "CustomResourceDefinition") continue;
    const FieldVisitor update = [&](Node& field) -> Status {
      TRY(ExpectScalar(field));
      if (!pattern.Matches(field.text())) return {};
      resource.Assign(field, Inferred(Rewrite(field.text(), image)));
      return directory.session().budget.Spend(field.text().size());
    };
    // Most images are reached both ways, and so get a tagSuffix twice, as they do in kustomize.
    TRY(resource.Blame(VisitContainerImages(resource.object, update)));
    TRY(resource.Blame(VisitFields(resource.object, step.fields, Leaf::kNothing, update)));
  }
  return {};
}

}  // namespace flux::kustomize
