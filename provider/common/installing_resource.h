// What flux_bootstrap_git and flux_install share: every call from Terraform, as a call to
// internal/lifecycle. installing_plan.cc has the plan, and installing_resource.cc the rest.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/refresh.h"
#include "internal/lifecycle/spec.h"
#include "internal/lifecycle/uninstall.h"
#include "internal/tf/resource.h"
#include "provider/common/attribute_table.h"
#include "provider/common/planning.h"
#include "provider/common/private_state.h"
#include "provider/config/services.h"

namespace flux::provider {

class InstallingResource : public tf::Resource {
 public:
  void ValidateConfig(const tf::Value& config, tf::Diagnostics& diagnostics) const override;
  // Contacts Git and the cluster only if something may change, and their settings are known.
  Status ModifyPlan(tf::Operation& operation, tf::Change& change) const final;
  Result<tf::Value> Create(tf::Operation& operation, const tf::Change& change) const final;
  Result<tf::Value> Update(tf::Operation& operation, const tf::Change& change) const final;
  Result<tf::Value> Read(tf::Operation& operation, const tf::Value& state) const final;
  Status Delete(tf::Operation& operation, const tf::Value& state) const final;
  Result<tf::Value> Import(tf::Operation& operation, const std::string& id,
                           const tf::Value& identity) const final;

 protected:
  using MakeTable = AttributeTable (*)(lifecycle::Spec&);

  InstallingResource(tf::Schema schema, MakeTable make_table, UsesGit uses_git, Services& services)
      : Resource(std::move(schema)),
        make_table_(make_table),
        uses_git_(uses_git),
        services_(services) {}

  Services& services() const { return services_; }

 private:
  // What `change`, whose configuration is known, asks for.
  virtual Result<lifecycle::Spec> ToSpec(const tf::Change& change,
                                         const PrivateState& private_state,
                                         const source::GitSettings& git) const = 0;
  // What the last successful operation left.
  virtual Result<lifecycle::PriorState> ToPriorState(const tf::Value& state,
                                                     const PrivateState& private_state,
                                                     const source::GitSettings& git) const = 0;

  // Each adds the resource's own claims to those of the run. `is_known` is false if the writer's
  // cluster is not known yet.
  virtual Status ClaimForCreateOrUpdate(const Planning& planning, const RunClaims::Writer& writer,
                                        bool is_known) const = 0;
  virtual Status ClaimForDestroy(const Planning& /*planning*/,
                                 const lifecycle::PriorState& /*prior*/) const {
    return {};
  }

  // Keeps the prior value of each attribute whose new value means the same.
  virtual void IgnoreEquivalentChanges(tf::Change& change) const = 0;
  // Checks an update in place, and plans its computed attributes.
  virtual Status PlanUpdate(Planning& planning) const = 0;

  // The attributes whose changes an update saves, but cannot act on.
  virtual std::set<std::string> IneffectiveAttributes(const tf::Change& /*change*/) const {
    return {};
  }
  // Runs after the plan of a create or an update, if that has not been refused.
  virtual Status AddPlanWarnings(Planning& /*planning*/) const { return {}; }

  // Each returns the state with the resource's own computed attributes.
  virtual tf::Value WithOutcome(tf::Value state, const lifecycle::Outcome& /*outcome*/) const {
    return state;
  }
  virtual tf::Value WithObservation(tf::Value state, const lifecycle::Observation& /*seen*/,
                                    PrivateState /*private_state*/) const {
    return state;
  }
  virtual tf::Value WithImported(tf::Value state, const lifecycle::PriorState& /*prior*/) const {
    return state;
  }

  // For UninstallOptions::files_are_wanted.
  virtual Result<std::function<bool()>> WatchForOtherWriter(
      const tf::Value& /*state*/, const source::GitSettings& /*git*/) const {
    return {};
  }

  // Whether the update changes only attributes that matter to later operations, such as `timeouts`,
  // and has no drift to repair. Such an update needs neither Git nor the cluster.
  bool IsSaveOnly(const tf::Change& change) const;
  // The same, whether or not there is drift.
  bool IsSaveOnlyIgnoringDrift(const tf::Change& change) const;

  Status PlanCreateOrUpdate(Planning& planning) const;
  Status PlanCreate(Planning& planning) const;
  Status PlanChangesOfCreate(Planning& planning) const;
  Status PlanUpdateInPlace(Planning& planning) const;
  Status PlanNamespaceChange(const Planning& planning) const;
  Status PlanDestroy(Planning& planning) const;

  template <typename Step>
  auto Run(tf::Operation& operation, const tf::Value& resource, std::string_view timeout_name,
           const Step& step) const;
  Result<tf::Value> Converge(tf::Operation& operation, const tf::Change& change,
                             std::string_view timeout_name) const;
  Result<tf::Value> Refresh(const lifecycle::Operation& run, tf::Value state,
                            PrivateState private_state) const;
  Status Uninstall(const lifecycle::Operation& run, const tf::Value& state,
                   const PrivateState& private_state, const std::string& why_unreachable) const;
  void TryToProtectFromPruning(tf::Operation& operation, const tf::Value& state) const;
  void SuggestUnreachableDestroy(const tf::Operation& operation, const tf::Value& state,
                                 Error& error) const;

  MakeTable make_table_;
  UsesGit uses_git_;
  Services& services_;
};

// Describes each Secret with write-only data that differs in the cluster, without its values.
Result<std::vector<std::string>> DescribeWriteOnlyChanges(const lifecycle::Operation& operation,
                                                          const tf::Change& change);

}  // namespace flux::provider
