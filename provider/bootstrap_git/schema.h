#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/tf/resource.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

// Every attribute of flux_bootstrap_git. The schema's version stays 0, as the Go provider's is, so
// that state can move either way. An attribute that the Go provider lacks must therefore be null
// when unset: give it a Fallback(), never a Default().
AttributeTable BootstrapGitAttributes(lifecycle::Spec& spec);

tf::Schema BootstrapGitSchema();

// Whether the update changes only attributes that matter to later operations, such as `timeouts`,
// and has no drift to repair. Such an update needs neither Git nor the cluster.
bool IsSaveOnly(const tf::Change& change);
// The same, whether or not there is drift.
bool IsSaveOnlyIgnoringDrift(const tf::Change& change);

// Whether the delivery that `attributes` choose ever changes the repository.
bool WritesFiles(const tf::Value& attributes);

}  // namespace flux::provider
