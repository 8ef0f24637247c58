// The `kubernetes` object, of the provider or of one resource.
#pragma once

#include <string>

#include "internal/kube/options.h"
#include "internal/tf/schema.h"

namespace flux::provider {

tf::Attribute KubernetesAttribute(std::string description);
// The same, for a resource that may name a cluster of its own.
tf::Attribute OwnKubernetesAttribute();

kube::ConnectionOptions ToConnectionOptions(const tf::Value& kubernetes);

}  // namespace flux::provider
