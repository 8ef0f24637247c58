// The attributes that decide the content of Flux's files. flux_bootstrap_git and flux_manifests
// both have them.
#pragma once

#include "internal/manifests/files_spec.h"
#include "internal/tf/diagnostics.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

// The release, and which controllers run and how. flux_install has these too.
AttributeTable ReleaseAndComponentAttributes(manifests::FilesSpec& spec);

// The repository's URL and branch are not among them: the caller sets those fields.
AttributeTable RenderingAttributes(manifests::FilesSpec& spec);

// Warns if `version` is ignored because of `embedded_manifests`.
void ValidateRendering(const tf::Value& config, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
