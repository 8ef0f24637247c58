#include "provider/bootstrap_git/resource.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/inspect.h"
#include "internal/bootstrap/uninstall.h"
#include "provider/bootstrap_git/apply.h"
#include "provider/bootstrap_git/model.h"
#include "provider/bootstrap_git/plan.h"
#include "provider/bootstrap_git/refresh.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/reachability.h"
#include "provider/rendering.h"
#include "provider/timeouts.h"

namespace flux::provider {
namespace {

using bootstrap::Task;
using tf::Value;

constexpr const char* kUnreachable = "The cluster is unreachable";
// A destroy that mistakes a slow cluster for a lost one leaves Flux behind, so it waits longer.
constexpr std::chrono::seconds kPatienceOfPlan(10);
constexpr std::chrono::seconds kPatienceOfDestroy(20);

Result<Value> Recover(const Task& task, const std::string& namespace_name, tf::PrivateData& notes) {
  const bootstrap::Record record = TRY(bootstrap::Inspect(task, namespace_name));
  NoteProvenance(record.provenance, notes);
  Value::StringMembers files;
  for (const auto& [path, recorded] : record.files) files[path] = recorded.content.value_or("");
  Value state = FromFilesSpec(record.spec.files)
                    .With("id", namespace_name)
                    .With("repository_files", Value::StringMap(files))
                    .With("drift", Value::List());
  if (const Secret& login = record.spec.registry_credentials; !login.empty()) {
    state.Put("registry_credentials", login.Reveal());
  }
  if (!record.spec.manage_source_secret) state.Put("disable_secret_creation", true);
  return state;
}

class BootstrapGit final : public tf::Resource {
 public:
  explicit BootstrapGit(Services& services) : Resource(BootstrapGitSchema()), services_(services) {}

  void ValidateConfig(const Value& config, tf::Diagnostics& diagnostics) const override {
    ValidateBootstrapGit(config, diagnostics);
  }

  Status ModifyPlan(tf::Operation& operation, tf::Change& change) const override {
    // There is nothing to preview in a cluster that is gone.
    if (change.destroys() && !ExplainAllowedAbsence(operation, change.prior, "read").empty())
      return {};
    return PlanBootstrapGit(services_, operation, change);
  }

  Result<Value> Create(tf::Operation& operation, const tf::Change& change) const override {
    return Run(operation, change.planned, "create",
               [&](const Task& task) { return Apply(task, change, operation.private_data); });
  }

  Result<Value> Update(tf::Operation& operation, const tf::Change& change) const override {
    // Drift that was found before the cluster was lost must not keep the setting out of state.
    if (KeepsSettings(change) && change.planned.IsWhollyKnown()) {
      const std::string why = ExplainAllowedAbsence(operation, change.planned, "update");
      if (!why.empty()) {
        operation.diagnostics.AddWarning(kUnreachable, why + "\n\nOnly the state was changed.");
        return change.planned;
      }
    }
    if (IsBookkeeping(change)) {
      ProtectIfUnmarked(operation, change.planned);
      return change.planned;
    }
    return Run(operation, change.planned, "update",
               [&](const Task& task) { return Apply(task, change, operation.private_data); });
  }

  Result<Value> Read(tf::Operation& operation, const Value& state) const override {
    tf::PrivateData& notes = operation.private_data;
    notes.Set(note::kUnobserved, "true");
    if (!services_.git().IsWhollyKnown() || !services_.ClusterIsKnown(state["kubernetes"]))
      return state;
    if (const std::string why = ExplainAllowedAbsence(operation, state, "read"); !why.empty()) {
      operation.diagnostics.AddWarning(
          kUnreachable, why +
                            "\n\nDrift was not checked. Because allow_unreachable_destroy is set, "
                            "a destroy will leave the cluster as it is.");
      return state.With("drift", Value::List());
    }
    Result<Value> refreshed = Run(operation, state, "read",
                                  [&](const Task& task) { return Refresh(task, state, notes); });
    if (!refreshed) SuggestUnreachableDestroy(operation, state, refreshed.error());
    if (refreshed || state["kubernetes"].is_null() || !operation.context.Check()) return refreshed;
    // A refresh sees only the `kubernetes` in state. The configuration may hold a newer token or
    // address, which the plan then tries, and fails on if it is no better.
    operation.diagnostics.AddWarning("The refresh failed with the connection in state",
                                     refreshed.error().message);
    return state;
  }

  Status Delete(tf::Operation& operation, const Value& state) const override {
    const tf::PrivateData& notes = operation.private_data;
    const std::string why_unreachable = ExplainAllowedAbsence(operation, state, "delete");
    const auto uninstall = [&](const Task& task) -> Status {
      const bootstrap::Record record = TRY(ToRecord(state, notes, task.environment.git));
      const std::string place = TRY(PlaceOfFiles(state, task.environment.git.branch));
      bootstrap::UninstallOptions options{
          .files_are_wanted = [&] { return services_.claims().IsWritten(place); },
          .is_replaced = !notes.Get(note::kPlannedAsNew).empty()};
      if (options.is_replaced) options.drift_of_tainted = state["drift"].AsStrings();
      if (why_unreachable.empty()) return bootstrap::Uninstall(task, record, options);
      TRY(bootstrap::UninstallFromGitOnly(task, record, options));
      task.Warn(kUnreachable,
                fmt::format("{}\n\nBecause allow_unreachable_destroy is set, nothing was removed "
                            "from the cluster. If it still exists, so do Flux, its Git credential "
                            "in namespace {} and its workloads. Revoke that credential, or run "
                            "`flux uninstall` there.",
                            why_unreachable, record.spec.namespace_name()));
      return {};
    };
    const Result<bootstrap::Environment> environment =
        why_unreachable.empty() ? services_.Environment(state["kubernetes"])
                                : services_.EnvironmentWithoutCluster();
    Status removed = RunIn(environment, operation, state, "delete", uninstall);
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
                  "what it depends on first.");
    }
    const std::string& namespace_name = id.empty() ? identity["namespace"].AsString() : id;
    return Run(operation, Value(), "read", [&](const Task& task) {
      return Recover(task, namespace_name, operation.private_data);
    });
  }

  // The Go provider's keys have backslashes on Windows, and start with a slash if `path` does.
  Value UpgradeState(Value state) const override {
    const bool from_go = state["drift"].is_null();
    if (!from_go) return state;
    Value::Members files;
    for (const auto& [path, content] : state["repository_files"].members()) {
      files[CleanPath(ReplaceAll(path, "\\", "/")).value_or(path)] = content;
    }
    return state.With("repository_files", Value::Map(std::move(files)))
        .With("drift", Value::List());
  }

 private:
  // Why the cluster is unreachable, if it is and `resource` allows that. Otherwise "".
  std::string ExplainAllowedAbsence(const tf::Operation& operation, const Value& resource,
                                    std::string_view kind) const {
    const Value& kubernetes = resource["kubernetes"];
    if (!resource["allow_unreachable_destroy"].AsBool() || !services_.ClusterIsKnown(kubernetes))
      return "";
    return ExplainUnreachable(WithTimeoutOf(operation.context, resource, kind), services_,
                              kubernetes, kind == "delete" ? kPatienceOfDestroy : kPatienceOfPlan);
  }

  // If the cluster is unreachable, adds to `error` how to destroy the resource all the same. The
  // operation has used its time, so the look is a short one.
  void SuggestUnreachableDestroy(const tf::Operation& operation, const Value& state,
                                 Error& error) const {
    if (state["allow_unreachable_destroy"].AsBool() ||
        ExplainUnreachable(operation.context, services_, state["kubernetes"],
                           std::chrono::seconds(1))
            .empty()) {
      return;
    }
    error.message +=
        "\n\nIf the cluster is gone for good, what remains is this resource and Flux's files in "
        "Git. To remove both, set allow_unreachable_destroy = true, run `terraform apply "
        "-refresh=false`, and then destroy. To keep the files, use `terraform state rm`.";
  }

  // A change of bookkeeping must succeed with Git or the cluster gone, so a failure is a warning.
  void ProtectIfUnmarked(tf::Operation& operation, const Value& state) const {
    tf::PrivateData& notes = operation.private_data;
    if (!notes.Get(note::kMarked).empty()) return;
    const Status marked = Run(operation, state, "update", [&](const Task& task) -> Status {
      const bootstrap::Record record = TRY(ToRecord(state, notes, task.environment.git));
      NoteProvenance(TRY(bootstrap::ClaimAndProtect(task, record)), notes);
      return {};
    });
    if (!marked)
      operation.diagnostics.AddWarning("Flux is not yet protected from pruning itself",
                                       marked.error().message);
  }

  // Runs `step` against the resource's cluster, within its timeout for `kind`.
  template <typename Step>
  auto Run(tf::Operation& operation, const Value& resource, std::string_view kind,
           const Step& step) const -> std::invoke_result_t<Step, Task> {
    return RunIn(services_.Environment(resource["kubernetes"]), operation, resource, kind, step);
  }

  template <typename Step>
  static auto RunIn(const Result<bootstrap::Environment>& environment, tf::Operation& operation,
                    const Value& resource, std::string_view kind, const Step& step)
      -> std::invoke_result_t<Step, Task> {
    if (!environment) return std::unexpected(environment.error());
    Warnings warnings;
    return Reporting(
        operation, warnings,
        step(Task{WithTimeoutOf(operation.context, resource, kind), *environment, warnings}));
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::Resource> NewBootstrapGit(Services& services) {
  return std::make_unique<BootstrapGit>(services);
}

}  // namespace flux::provider
