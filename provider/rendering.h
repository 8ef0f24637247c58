// The attributes that decide the files in Git, which the resource and the data source share.
#pragma once

#include "internal/bootstrap/spec.h"
#include "internal/tf/diagnostics.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// All but `version` and `namespace`, which the two complete in their own ways.
tf::Attributes RenderingAttributes();
tf::Attribute VersionAttribute();
tf::Attribute NamespaceAttribute();

// Warns if `embedded_manifests` makes `version` meaningless.
void ValidateRendering(const tf::Value& config, tf::Diagnostics& diagnostics);

// Terraform drops a misspelt setting before the provider sees it, so an entry of `controllers` with
// no setting is the only trace of one. An entry that was as empty in `prior` is taken to be meant.
void WarnOfEmptyControllers(const tf::Value& config, const tf::Value& prior,
                            tf::Diagnostics& diagnostics);

// `attributes` are known, and have their defaults. The caller adds the repository's URL and branch.
Result<bootstrap::FilesSpec> ToFilesSpec(const tf::Value& attributes);
// The reverse, for import. What is at its default comes out as an unset attribute would be stored.
tf::Value FromFilesSpec(const bootstrap::FilesSpec& spec);

}  // namespace flux::provider
