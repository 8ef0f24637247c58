#include "provider/reconcile/action.h"

#include "internal/base/duration.h"
#include "provider/common/report_warnings.h"
#include "provider/common/wait_targets.h"

namespace flux::provider {
namespace {

using tf::Value;

tf::Schema ReconcileSchema() {
  return {
      "Asks Flux to reconcile objects now, and waits until they are ready. It reports progress "
      "while it waits.",
      {WaitTargetsAttribute(
           "The objects to reconcile. Each must exist, and be of one of Flux's kinds."),
       tf::Bool("with_source", "Reconcile the objects' sources first.").Fallback(true),
       TransitiveAttribute().Fallback(true),
       tf::String("timeout", "The time limit for the action.")
           .Fallback("15m")
           .Validate(tf::PositiveDuration())}};
}

class Reconcile final : public tf::Action {
 public:
  explicit Reconcile(Services& services) : Action(ReconcileSchema()), services_(services) {}

  Status Plan(tf::Operation& /*operation*/, const Value& /*config*/) const override {
    return services_.RequireCluster(Value());
  }

  Status Invoke(tf::Operation& operation, const Value& config,
                const Progress& progress) const override {
    const std::shared_ptr<kube::Client> cluster = TRY(services_.Cluster(Value()));
    const Duration timeout = TRY(ParseDuration(config["timeout"].AsString()));
    const readiness::WaitOptions options{.polling = services_.polling(),
                                         .transitive = config["transitive"].AsBool(),
                                         .progress = progress};
    Warnings warnings = TRY(readiness::Reconcile(operation.context.WithTimeout(timeout), *cluster,
                                                 ToWaitTargets(config["objects"]),
                                                 config["with_source"].AsBool(), options));
    AddWarnings(operation, warnings);
    return {};
  }

 private:
  Services& services_;
};

}  // namespace

std::unique_ptr<tf::Action> NewReconcile(Services& services) {
  return std::make_unique<Reconcile>(services);
}

}  // namespace flux::provider
