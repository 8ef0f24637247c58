// The lines of `changes` that follow from the attributes alone.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "internal/tf/resource.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// Describes each changed setting, each Secret and ConfigMap to write, and the drift to repair. A
// change to one of the `ineffective` attributes says that it has no effect.
//
// The lines reach Git, and Terraform does not tell a provider which values the user has marked as
// sensitive. So they show no value of a kind that may be a credential, and no long text.
std::vector<std::string> StateChanges(const tf::Schema& schema, const tf::Change& change,
                                      const std::set<std::string>& ineffective = {});

}  // namespace flux::provider
