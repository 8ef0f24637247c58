#include "provider/provider.h"

#include "provider/bootstrap_git/resource.h"
#include "provider/config/git_validation.h"
#include "provider/config/services.h"
#include "provider/install/resource.h"
#include "provider/kustomize/function.h"
#include "provider/manifests/data_source.h"
#include "provider/ready/resource.h"
#include "provider/reconcile/action.h"

namespace flux::provider {
namespace {

class FluxProvider final : public tf::Provider {
 public:
  FluxProvider()
      : Provider(tf::Schema("Installs Flux in Kubernetes clusters, and configures it to sync from "
                            "Git, an OCI registry or a bucket.",
                            Services::ConfigAttributes())) {
    catalog_.resources["flux_bootstrap_git"] = NewBootstrapGit(services_);
    catalog_.resources["flux_install"] = NewInstall(services_);
    catalog_.resources["flux_ready"] = NewReady(services_);
    catalog_.actions["flux_reconcile"] = NewReconcile(services_);
    catalog_.data_sources["flux_manifests"] = NewManifestsDataSource(services_);
    catalog_.functions.emplace("kustomize", KustomizeFunction());
  }

  void ValidateConfig(const tf::Value& config, tf::Diagnostics& diagnostics) const override {
    ValidateGit(config["git"], diagnostics);
  }

  Status Configure(tf::Operation& /*operation*/, const tf::Value& config) override {
    services_.Configure(config);
    return {};
  }

 private:
  Services services_;
};

}  // namespace

std::unique_ptr<tf::Provider> NewProvider() { return std::make_unique<FluxProvider>(); }

}  // namespace flux::provider
