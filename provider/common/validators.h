// Rules that attributes of several tables share.
#pragma once

#include <string>

#include "internal/tf/schema.h"
#include "internal/tf/validators.h"

namespace flux::provider {

tf::Validator DnsLabel();
tf::Validator DnsSubdomain();
// For a dynamic attribute.
tf::Validator AnObject();
tf::Validator RepositoryPath();

// A string attribute that holds the name of a Kubernetes object.
tf::Attribute KubernetesName(std::string name, std::string description);

}  // namespace flux::provider
