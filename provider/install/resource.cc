#include "provider/install/resource.h"

#include "internal/lifecycle/change_list.h"
#include "provider/common/attribute_names.h"
#include "provider/common/installing_resource.h"
#include "provider/common/spec.h"
#include "provider/install/move.h"
#include "provider/install/schema.h"
#include "provider/install/sync.h"

namespace flux::provider {
namespace {

using tf::Value;

class Install final : public InstallingResource {
 public:
  explicit Install(Services& services)
      : InstallingResource(InstallSchema(), InstallAttributes, UsesGit::kNo, services) {}

  void ValidateConfig(const Value& config, tf::Diagnostics& diagnostics) const override {
    InstallingResource::ValidateConfig(config, diagnostics);
    ValidateSync(config, diagnostics);
  }

  Result<Value> MoveState(tf::Operation& operation, std::string_view source_type,
                          std::string_view source_json) const override {
    if (source_type != "flux_bootstrap_git") return Value();
    return MoveFromBootstrapGit(operation, source_json);
  }

 private:
  Result<lifecycle::Spec> ToSpec(const tf::Change& change, const PrivateState& private_state,
                                 const source::GitSettings& /*git*/) const override {
    return CompleteSpec(TRY(InstallSpecOf(change.planned)), change, private_state);
  }

  Result<lifecycle::PriorState> ToPriorState(const Value& state, const PrivateState& private_state,
                                             const source::GitSettings& /*git*/) const override {
    return CompletePriorState(TRY(InstallSpecOf(state)), state, private_state);
  }

  Status ClaimForCreateOrUpdate(const Planning& planning, const RunClaims::Writer& writer,
                                bool is_known) const override {
    if (!is_known) return {};
    return services().claims().ClaimInstall(planning.change.planned[attr::kNamespace].AsString(),
                                            writer);
  }

  void IgnoreEquivalentChanges(tf::Change& change) const override {
    IgnoreLineEndingChanges(change, attr::kPatches);
  }

  // `objects` depends only on the configuration and the release, so both of Terraform's plans give
  // it the same value.
  Status PlanUpdate(Planning& planning) const override {
    tf::Change& change = planning.change;
    const PrivateState& private_state = planning.private_state;
    if (!change.config.IsWhollyKnown() || !planning.CanConnect()) {
      change.planned.Put(attr::kObjects, Value::Unknown());
      change.planned.Put(attr::kChanges, Value::Unknown());
      return {};
    }
    const lifecycle::Spec spec = TRY(ToSpec(change, private_state, {}));
    const lifecycle::PriorState prior = TRY(ToPriorState(change.prior, private_state, {}));
    const bool same_objects = spec.files == prior.spec.files;
    if (same_objects && planning.only_saves_state) return {};

    const lifecycle::Environment environment = TRY(planning.Environment());
    const lifecycle::Request request{.spec = spec,
                                     .prior = &prior,
                                     .may_precede_destroy = planning.attributes_are_unchanged,
                                     .stated_changes = planning.stated_changes};
    const std::optional<lifecycle::Outcome> outcome =
        TRY(CheckUpdate(planning, {planning.context, environment, planning.warnings}, request));
    if (ReleaseMayChange(change.planned, spec)) {
      change.planned.Put(attr::kChanges, Value::StringList(lifecycle::ListStatedChanges(request)));
    } else {
      change.planned.Put(attr::kChanges,
                         outcome ? Value::StringList(outcome->changes) : Value::Unknown());
    }
    // A refresh that was skipped has seen no drift, so an unknown value has to ask for the update.
    const bool is_known =
        outcome && !private_state.RefreshWasSkipped() && !ReleaseMayChange(change.planned, spec);
    change.planned.Put(attr::kObjects,
                       is_known ? Value::StringMap(outcome->objects) : Value::Unknown());
    return {};
  }
};

}  // namespace

std::unique_ptr<tf::Resource> NewInstall(Services& services) {
  return std::make_unique<Install>(services);
}

}  // namespace flux::provider
