// The `kubernetes` object, of the provider or of one resource.
#pragma once

#include "internal/kube/options.h"
#include "internal/tf/schema.h"

namespace flux::provider {

tf::Attribute ProviderKubernetesAttribute();
tf::Attribute ResourceKubernetesAttribute();

Result<kube::ConnectionOptions> ToConnectionOptions(const tf::Value& kubernetes);

}  // namespace flux::provider
