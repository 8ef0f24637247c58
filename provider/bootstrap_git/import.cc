#include "provider/bootstrap_git/import.h"

#include "internal/bootstrap/inspect.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using tf::Value;

Result<Value> ImportBootstrapGit(const bootstrap::Task& task, const std::string& namespace_name,
                                 PrivateState private_state) {
  bootstrap::Record record = TRY(bootstrap::Inspect(task, namespace_name));
  private_state.SetProvenance(record.provenance);
  Value::StringMembers files;
  for (const auto& [path, recorded] : record.files) files[path] = recorded.content.value_or("");
  return ImportedAttributes(BootstrapGitAttributes(record.spec))
      .With(attr::kId, namespace_name)
      .With(attr::kRepositoryFiles, Value::StringMap(files))
      .With(attr::kDrift, Value::List());
}

}  // namespace flux::provider
