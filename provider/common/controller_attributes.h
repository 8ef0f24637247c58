// The `controllers` attribute: settings for each of Flux's controllers.
#pragma once

#include "internal/manifests/options.h"
#include "internal/tf/diagnostics.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

AttributeEntry ControllersEntry(manifests::ComponentsOptions& options);

// Terraform drops a misspelt setting before the provider sees it, so an entry of `controllers` with
// no setting is the only sign of one. An entry that is also empty in `prior` gets no warning.
void WarnOfEmptyControllers(const tf::Value& config, const tf::Value& prior,
                            tf::Diagnostics& diagnostics);

}  // namespace flux::provider
