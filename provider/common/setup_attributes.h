// The attributes for what must be in the cluster before Flux starts: `secrets`, `config_maps` and
// `prerequisites`.
#pragma once

#include <string>
#include <vector>

#include "internal/lifecycle/spec.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

// The table does not set Spec::supplied, since write-only data is only in the configuration.
AttributeTable SetupAttributes(lifecycle::Spec& spec);

// The objects of `secrets` and `config_maps`. `attributes` is a configuration if `has_write_only`,
// and otherwise a state.
std::vector<cluster::SuppliedObject> ToSuppliedObjects(const tf::Value& attributes,
                                                       const std::string& flux_namespace,
                                                       bool has_write_only);

// The entries of `secrets` in `config` whose data the state cannot show, as `secrets` has them.
tf::Value WriteOnlySecretsOf(const tf::Value& config);

// Refuses prerequisites that cannot be read, and data that Kubernetes would refuse.
void ValidateSetup(const tf::Value& config, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
