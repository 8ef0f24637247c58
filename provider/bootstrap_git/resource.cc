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
#include "provider/rendering.h"
#include "provider/timeouts.h"

namespace flux::provider {
namespace {

using bootstrap::Task;
using tf::Value;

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
    return PlanBootstrapGit(services_, operation, change);
  }

  Result<Value> Create(tf::Operation& operation, const tf::Change& change) const override {
    return Run(operation, change.planned, "create",
               [&](const Task& task) { return Apply(task, change, operation.private_data); });
  }

  Result<Value> Update(tf::Operation& operation, const tf::Change& change) const override {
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
    Result<Value> refreshed = Run(operation, state, "read",
                                  [&](const Task& task) { return Refresh(task, state, notes); });
    if (refreshed || state["kubernetes"].is_null() || !operation.context.Check()) return refreshed;
    // A refresh sees only the `kubernetes` in state. The configuration may hold a newer token or
    // address, which the plan then tries, and fails on if it is no better.
    operation.diagnostics.AddWarning("The refresh failed with the connection in state",
                                     refreshed.error().message);
    return state;
  }

  Status Delete(tf::Operation& operation, const Value& state) const override {
    return Run(operation, state, "delete", [&](const Task& task) -> Status {
      const bootstrap::Record record =
          TRY(ToRecord(state, operation.private_data, task.environment.git));
      const std::string place = TRY(PlaceOfFiles(state, task.environment.git.branch));
      bootstrap::UninstallOptions options{
          .files_are_wanted = [&] { return services_.claims().IsWritten(place); }};
      if (!operation.private_data.Get(note::kPlannedAsNew).empty())
        options.drift_of_tainted = state["drift"].AsStrings();
      return bootstrap::Uninstall(task, record, options);
    });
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
    const bootstrap::Environment environment = TRY(services_.Environment(resource["kubernetes"]));
    readiness::Warnings warnings;
    return Reporting(
        operation, warnings,
        step(Task{WithTimeoutOf(operation.context, resource, kind), environment, warnings}));
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::Resource> NewBootstrapGit(Services& services) {
  return std::make_unique<BootstrapGit>(services);
}

}  // namespace flux::provider
