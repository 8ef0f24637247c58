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

// Each asks the delivery that the `git_mode` of a plan or a state names.
bool ManagesFiles(const tf::Value& attributes);
bool LeavesFilesToGit(const tf::Value& attributes);

}  // namespace flux::provider
