#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/tf/schema.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

// Every attribute of flux_install.
AttributeTable InstallAttributes(lifecycle::Spec& spec);

tf::Schema InstallSchema();

// The fields that a plan and a state give in the same way.
Result<lifecycle::Spec> InstallSpecOf(const tf::Value& attributes);

}  // namespace flux::provider
