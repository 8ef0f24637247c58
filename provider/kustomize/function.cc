#include "provider/kustomize/function.h"

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/build.h"

namespace flux::provider {
namespace {

Result<tf::Value> Call(const Context& context, const std::vector<tf::Value>& arguments) {
  FileMap files;
  for (const auto& [name, content] : arguments[0].members()) {
    const std::string path = TRY(CleanPath(name));
    if (content.is_null()) return Fail(ErrorCode::kInvalid, "the file {} is null", Quote(name));
    if (!files.emplace(path, content.AsString()).second) {
      return Fail(ErrorCode::kInvalid, "the file {} is given twice", Quote(path));
    }
  }
  const std::string directory = TRY(CleanPath(arguments[1].AsString()));
  const kustomize::BuildOutput output =
      TRY(kustomize::Build(context, MemoryFiles(std::move(files)), directory));
  return tf::Value(document::ToYamlStream(output.objects));
}

}  // namespace

tf::Function KustomizeFunction() {
  return {
      .summary = "Builds a kustomization.",
      .description =
          "Returns what `kustomize build` prints for a directory of the given files. It reads "
          "nothing else, so a remote resource is an error.",
      .parameters = {{"files", tf::Type::Map(tf::Type::String()),
                      "The content of each file, by path."},
                     {"dir", tf::Type::String(), "The directory to build; `\".\"` is the root."}},
      .result = tf::Type::String(),
      .call = Call};
}

}  // namespace flux::provider
