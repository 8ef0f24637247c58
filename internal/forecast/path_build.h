// Builds a Flux Kustomization's spec.path as kustomize-controller does.
#pragma once

#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/document/node.h"
#include "internal/kustomize/remote.h"

namespace flux::forecast {

// Returns spec.path as a clean path, without "./" or a trailing slash.
Result<std::string> PathOf(const document::Node& kustomization);

// Returns the fields of a Kustomization's spec, other than the path, that change the objects that
// it builds.
document::Node BuildSettingsOf(const document::Node& kustomization);

// Returns the built objects, before decryption and substitution. Fails with kNotFound if `artifact`
// lacks the path. `remote` may be null. `only_resource`, if given, replaces the resources that the
// path lists. Where versions of kustomize-controller differ, the build follows the version among
// the built objects, or else the newest.
Result<std::vector<document::Node>> BuildPath(const Context& context, const FileView& artifact,
                                              const document::Node& kustomization,
                                              kustomize::RemoteLoader* remote,
                                              std::string_view only_resource = "");

}  // namespace flux::forecast
