#include "internal/manifests/crd.h"

#include "internal/manifests/identity.h"

namespace flux::manifests {

using document::Node;

const Node* FindCrdOf(const Node& object, std::span<const Node> candidates) {
  const std::string_view group = GroupOf(object);
  for (const Node& crd : candidates) {
    if (IsCrd(crd) && crd["spec"]["group"].text() == group &&
        KindOf(crd["spec"]["names"]) == KindOf(object)) {
      return &crd;
    }
  }
  return nullptr;
}

const Node& CrdVersion(const Node& crd, std::string_view name) {
  static const Node kNone;
  for (const Node& version : crd["spec"]["versions"].items()) {
    if (version["name"].text() == name) return version;
  }
  return kNone;
}

}  // namespace flux::manifests
