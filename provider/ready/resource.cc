#include "provider/ready/resource.h"

#include "provider/kubernetes_settings.h"
#include "provider/targets.h"
#include "provider/timeouts.h"

namespace flux::provider {
namespace {

using tf::Value;

tf::Schema ReadySchema() {
  return {
      "Waits until objects in a cluster are ready, so that other resources can depend on them. It "
      "waits when it is created and when its arguments change. A refresh or a destroy does not "
      "contact the cluster.",
      {ObjectsAttribute("What to wait for. An object that does not exist yet is waited for."),
       TransitiveAttribute().Default(true),
       tf::StringMap("triggers", "Any values. When one changes, the wait runs again."),
       OwnKubernetesAttribute(), TimeoutsAttribute({"create", "update"})}};
}

class Ready final : public tf::Resource {
 public:
  explicit Ready(Services& services) : Resource(ReadySchema()), services_(services) {}

  Status ModifyPlan(tf::Operation& /*operation*/, tf::Change& change) const override {
    if (change.destroys() || change.planned == change.prior) return {};
    return services_.RequireCluster(change.planned["kubernetes"]);
  }

  Result<Value> Create(tf::Operation& operation, const tf::Change& change) const override {
    return Wait(operation, change.planned, "create");
  }

  Result<Value> Update(tf::Operation& operation, const tf::Change& change) const override {
    if (change.prior.With("timeouts", change.planned["timeouts"]) == change.planned) {
      return change.planned;
    }
    return Wait(operation, change.planned, "update");
  }

  Result<Value> Read(tf::Operation& /*operation*/, const Value& state) const override {
    return state;
  }

  Status Delete(tf::Operation& /*operation*/, const Value& /*state*/) const override { return {}; }

 private:
  Result<Value> Wait(tf::Operation& operation, const Value& planned, std::string_view kind) const {
    const std::shared_ptr<kube::Client> cluster = TRY(services_.Cluster(planned["kubernetes"]));
    const readiness::WaitOptions options{.polling = services_.polling(),
                                         .transitive = planned["transitive"].AsBool()};
    Warnings warnings =
        TRY(readiness::WaitUntilReady(WithTimeoutOf(operation.context, planned, kind), *cluster,
                                      ToTargets(planned["objects"]), options));
    return Reporting<Value>(operation, warnings, planned);
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::Resource> NewReady(Services& services) {
  return std::make_unique<Ready>(services);
}

}  // namespace flux::provider
