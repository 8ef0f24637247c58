#include "provider/ready/resource.h"

#include "provider/common/attribute_names.h"
#include "provider/common/report_warnings.h"
#include "provider/common/timeouts.h"
#include "provider/common/wait_targets.h"
#include "provider/config/kubernetes_settings.h"

namespace flux::provider {
namespace {

using tf::Value;

tf::Schema ReadySchema() {
  return {
      "Waits until objects in a cluster are ready, so that other resources can depend on them. It "
      "waits when it is created and when its arguments change. A refresh or a destroy does not "
      "contact the cluster.",
      {WaitTargetsAttribute("The objects to wait for. They need not exist when the wait starts."),
       TransitiveAttribute().Default(true),
       tf::StringMap("triggers", "Any values. When one changes, the wait runs again."),
       ResourceKubernetesAttribute(), TimeoutsAttribute({"create", "update"})}};
}

class Ready final : public tf::Resource {
 public:
  explicit Ready(Services& services) : Resource(ReadySchema()), services_(services) {}

  Status ModifyPlan(tf::Operation& /*operation*/, tf::Change& change) const override {
    if (change.destroys() || change.planned == change.prior) return {};
    return services_.RequireCluster(change.planned[attr::kKubernetes]);
  }

  Result<Value> Create(tf::Operation& operation, const tf::Change& change) const override {
    return Wait(operation, change.planned, "create");
  }

  Result<Value> Update(tf::Operation& operation, const tf::Change& change) const override {
    if (change.prior.With(attr::kTimeouts, change.planned[attr::kTimeouts]) == change.planned) {
      return change.planned;
    }
    return Wait(operation, change.planned, "update");
  }

  Result<Value> Read(tf::Operation& /*operation*/, const Value& state) const override {
    return state;
  }

  Status Delete(tf::Operation& /*operation*/, const Value& /*state*/) const override { return {}; }

 private:
  Result<Value> Wait(tf::Operation& operation, const Value& planned,
                     std::string_view timeout_name) const {
    const std::shared_ptr<kube::Client> cluster =
        TRY(services_.Cluster(planned[attr::kKubernetes]));
    const readiness::WaitOptions options{.polling = services_.polling(),
                                         .transitive = planned["transitive"].AsBool()};
    Warnings warnings =
        TRY(readiness::WaitUntilReady(WithTimeoutOf(operation.context, planned, timeout_name),
                                      *cluster, ToWaitTargets(planned["objects"]), options));
    AddWarnings(operation, warnings);
    return planned;
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::Resource> NewReady(Services& services) {
  return std::make_unique<Ready>(services);
}

}  // namespace flux::provider
