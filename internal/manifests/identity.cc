#include "internal/manifests/identity.h"

#include "internal/base/format.h"
#include "internal/base/strings.h"

namespace flux::manifests {

using document::Node;

const std::string& KindOf(const Node& object) { return object["kind"].AsString(); }

const std::string& NameOf(const Node& object) { return object["metadata"]["name"].text(); }

std::string_view GroupOf(const Node& object) {
  const auto halves = Cut(object["apiVersion"].text(), "/");
  return halves ? halves->first : "";
}

std::string_view VersionOf(const Node& object) {
  return Split(object["apiVersion"].text(), '/').back();
}

std::string Describe(const Node& object) {
  return fmt::format("{} {}/{}", KindOf(object), object["metadata"]["namespace"].text(),
                     NameOf(object));
}

bool IsCrd(const Node& object) { return KindOf(object) == "CustomResourceDefinition"; }

}  // namespace flux::manifests
