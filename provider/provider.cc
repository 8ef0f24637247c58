#include "provider/provider.h"

namespace flux::provider {
namespace {

class FluxProvider final : public tf::Provider {
 public:
  FluxProvider() : Provider(tf::Schema("Bootstraps Flux from a Git repository.", {})) {}

  Status Configure(tf::Operation& /*operation*/, const tf::Value& /*config*/) override {
    return {};
  }
};

}  // namespace

std::unique_ptr<tf::Provider> NewProvider() { return std::make_unique<FluxProvider>(); }

}  // namespace flux::provider
