// The `sync` attribute of flux_install.
#pragma once

#include "internal/manifests/options.h"
#include "internal/tf/diagnostics.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

// A null `sync` empties SyncOptions::kind.
AttributeEntry SyncEntry(manifests::SyncOptions& sync);

// Refuses settings of `sync` that do not fit its kind of source, or one another.
void ValidateSync(const tf::Value& config, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
