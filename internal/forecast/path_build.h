// A Flux Kustomization's path, built as kustomize-controller builds it.
#pragma once

#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/document/node.h"
#include "internal/kustomize/remote.h"

namespace flux::forecast {

// The clean spec.path.
Result<std::string> PathOf(const document::Node& kustomization);

// The fields of its spec, other than the path, that change the objects that a Kustomization builds.
document::Node BuildSettingsOf(const document::Node& kustomization);

// The objects, before anything is decrypted or substituted. kNotFound if `artifact` lacks the path.
// `remote` may be null. `only_resource`, if given, replaces the resources that the path lists.
// Where versions of the controller differ, it follows the one among the objects, or else the
// newest.
Result<std::vector<document::Node>> BuildPath(const Context& context, const FileView& artifact,
                                              const document::Node& kustomization,
                                              kustomize::RemoteLoader* remote,
                                              std::string_view only_resource = "");

}  // namespace flux::forecast
