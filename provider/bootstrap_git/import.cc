#include "provider/bootstrap_git/import.h"

#include "internal/lifecycle/import.h"
#include "internal/lifecycle/spec.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using tf::Value;

Result<Value> ImportBootstrapGit(const lifecycle::Operation& operation,
                                 const std::string& namespace_name, PrivateState private_state) {
  lifecycle::PriorState prior = TRY(lifecycle::Import(operation, namespace_name));
  private_state.SetInstallationRecord(prior.record);
  Value::StringMembers files;
  for (const auto& [path, recorded] : prior.files) files[path] = recorded.content.value_or("");
  return ImportedAttributes(BootstrapGitAttributes(prior.spec))
      .With(attr::kId, namespace_name)
      .With(attr::kRepositoryFiles, Value::StringMap(files))
      .With(attr::kDrift, Value::List());
}

}  // namespace flux::provider
