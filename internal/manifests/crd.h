// Looking things up in CRDs. For this module only.
#pragma once

#include <span>
#include <string_view>

#include "internal/document/node.h"

namespace flux::manifests {

// The CRD among `candidates` that defines the object's group and kind, or null.
const document::Node* FindCrdOf(const document::Node& object,
                                std::span<const document::Node> candidates);
// The entry of that name in `spec.versions`, or a null node.
const document::Node& CrdVersion(const document::Node& crd, std::string_view name);

}  // namespace flux::manifests
