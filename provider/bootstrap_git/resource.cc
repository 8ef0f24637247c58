#include "provider/bootstrap_git/resource.h"

#include "internal/lifecycle/operation.h"
#include "provider/bootstrap_git/apply.h"
#include "provider/bootstrap_git/destroy.h"
#include "provider/bootstrap_git/go_state.h"
#include "provider/bootstrap_git/import.h"
#include "provider/bootstrap_git/plan.h"
#include "provider/bootstrap_git/refresh.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/common/attribute_names.h"
#include "provider/common/installation_attributes.h"
#include "provider/common/reachability.h"
#include "provider/common/rendering_attributes.h"
#include "provider/common/report_warnings.h"
#include "provider/common/timeouts.h"

namespace flux::provider {
namespace {

using lifecycle::Operation;
using tf::Value;

class BootstrapGit final : public tf::Resource {
 public:
  explicit BootstrapGit(Services& services) : Resource(BootstrapGitSchema()), services_(services) {}

  void ValidateConfig(const Value& config, tf::Diagnostics& diagnostics) const override {
    ValidateRendering(config, diagnostics);
    ValidateInstallation(config, diagnostics);
  }

  Status ModifyPlan(tf::Operation& operation, tf::Change& change) const override {
    // There is nothing to preview in a cluster that is gone.
    if (change.destroys() &&
        !ExplainUnreachableIfAllowed(operation.context, services_, change.prior, "read").empty())
      return {};
    return PlanBootstrapGit(services_, operation, change);
  }

  Result<Value> Create(tf::Operation& operation, const tf::Change& change) const override {
    return Apply(operation, change, "create");
  }

  Result<Value> Update(tf::Operation& operation, const tf::Change& change) const override {
    // allow_unreachable_destroy must reach state even if there is drift from before the cluster was
    // lost.
    if (IsSaveOnlyIgnoringDrift(change) && change.planned.IsWhollyKnown()) {
      const std::string why =
          ExplainUnreachableIfAllowed(operation.context, services_, change.planned, "update");
      if (!why.empty()) {
        operation.diagnostics.AddWarning(kClusterIsUnreachable,
                                         why + "\n\nOnly the Terraform state was changed.");
        return change.planned;
      }
    }
    if (IsSaveOnly(change)) {
      TryToProtectFromPruning(operation, change.planned);
      return change.planned;
    }
    return Apply(operation, change, "update");
  }

  Result<Value> Read(tf::Operation& operation, const Value& state) const override {
    PrivateState private_state(operation.private_data);
    private_state.SetRefreshWasSkipped(true);  // until the refresh succeeds
    const Value& kubernetes = state[attr::kKubernetes];
    if (!services_.git().IsWhollyKnown() || !services_.ClusterIsKnown(kubernetes)) return state;
    const std::string why =
        ExplainUnreachableIfAllowed(operation.context, services_, state, "read");
    if (!why.empty()) {
      operation.diagnostics.AddWarning(
          kClusterIsUnreachable,
          why +
              "\n\nDrift was not checked. Because allow_unreachable_destroy is set, "
              "a destroy will leave the cluster as it is.");
      return state.With(attr::kDrift, Value::List());
    }
    Result<Value> refreshed = Run(operation, state, "read", [&](const Operation& run) {
      return RefreshBootstrapGit(run, state, private_state);
    });
    if (!refreshed) SuggestUnreachableDestroy(operation, state, refreshed.error());
    if (refreshed || kubernetes.is_null() || !operation.context.Check()) return refreshed;
    // A refresh sees only the `kubernetes` in state. The configuration may have a newer token or
    // address, so this only warns. The plan then tries the configured one, and fails if that fails.
    operation.diagnostics.AddWarning("The refresh failed with the connection in state",
                                     refreshed.error().message);
    return state;
  }

  Status Delete(tf::Operation& operation, const Value& state) const override {
    const std::string why_unreachable =
        ExplainUnreachableIfAllowed(operation.context, services_, state, "delete");
    const Result<lifecycle::Environment> environment =
        why_unreachable.empty() ? services_.Environment(state[attr::kKubernetes])
                                : services_.EnvironmentWithoutCluster();
    Status removed = RunIn(environment, operation, state, "delete", [&](const Operation& run) {
      return DestroyBootstrapGit(run, state, PrivateState(operation.private_data),
                                 services_.claims(), why_unreachable);
    });
    if (removed) return removed;
    if (!environment)
      removed.error().message += "\n\nThis run has removed nothing from the cluster or from Git.";
    SuggestUnreachableDestroy(operation, state, removed.error());
    return removed;
  }

  Result<Value> Import(tf::Operation& operation, const std::string& id,
                       const Value& identity) const override {
    if (!services_.git().IsWhollyKnown() || !services_.ClusterIsKnown(Value())) {
      return Fail(ErrorCode::kInvalid,
                  "The provider's configuration depends on values that are not known yet. Apply "
                  "the resources that it depends on, and then import.");
    }
    const std::string& namespace_name = id.empty() ? identity[attr::kNamespace].AsString() : id;
    return Run(operation, Value(), "read", [&](const Operation& run) {
      return ImportBootstrapGit(run, namespace_name, PrivateState(operation.private_data));
    });
  }

  Value UpgradeState(Value state) const override { return UpgradeGoState(std::move(state)); }

 private:
  // Runs `step` against the resource's cluster, within the timeout that `timeout_name` names, and
  // reports its warnings.
  template <typename Step>
  auto Run(tf::Operation& operation, const Value& resource, std::string_view timeout_name,
           const Step& step) const -> std::invoke_result_t<Step, Operation> {
    return RunIn(services_.Environment(resource[attr::kKubernetes]), operation, resource,
                 timeout_name, step);
  }

  template <typename Step>
  static auto RunIn(const Result<lifecycle::Environment>& environment, tf::Operation& operation,
                    const Value& resource, std::string_view timeout_name, const Step& step)
      -> std::invoke_result_t<Step, Operation> {
    if (!environment) return std::unexpected(environment.error());
    WarningLog warnings;
    return ReportWarnings(operation, warnings,
                          step(Operation{WithTimeoutOf(operation.context, resource, timeout_name),
                                         *environment, warnings}));
  }

  Result<Value> Apply(tf::Operation& operation, const tf::Change& change,
                      std::string_view timeout_name) const {
    return Run(operation, change.planned, timeout_name, [&](const Operation& run) {
      return ApplyBootstrapGit(run, change, PrivateState(operation.private_data));
    });
  }

  // A save-only update must succeed even if Git or the cluster is gone, so a failure is a warning.
  void TryToProtectFromPruning(tf::Operation& operation, const Value& state) const {
    const PrivateState private_state(operation.private_data);
    if (private_state.GetInstallationRecord().has_prune_labels) return;
    const Status status = Run(operation, state, "update", [&](const Operation& run) {
      return ProtectFromPruning(run, state, private_state);
    });
    if (!status)
      operation.diagnostics.AddWarning("Flux is not yet protected from pruning itself",
                                       status.error().message);
  }

  // If the cluster is unreachable, adds to `error` how to destroy the resource anyway. The failed
  // operation may have used up its timeout, so the probe is short.
  void SuggestUnreachableDestroy(const tf::Operation& operation, const Value& state,
                                 Error& error) const {
    if (state[attr::kAllowUnreachableDestroy].AsBool() ||
        ExplainUnreachable(operation.context, services_, state[attr::kKubernetes],
                           std::chrono::seconds(1))
            .empty()) {
      return;
    }
    error.message +=
        "\n\nIf the cluster is gone for good, what remains is this resource and Flux's files in "
        "Git. To remove both, set allow_unreachable_destroy = true, run `terraform apply "
        "-refresh=false`, and then destroy. To keep the files, use `terraform state rm`.";
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::Resource> NewBootstrapGit(Services& services) {
  return std::make_unique<BootstrapGit>(services);
}

}  // namespace flux::provider
