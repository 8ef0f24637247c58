#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/build.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

// A line "#> PATH" starts the next file.
FileMap SplitFiles(std::string_view input) {
  FileMap files;
  std::string path = "kustomization.yaml";
  for (std::string_view line : Split(input, '\n')) {
    if (!ConsumePrefix(line, "#> ")) {
      files[path].append(line).push_back('\n');
    } else if (const Result<std::string> clean = CleanPath(line); clean && !clean->empty()) {
      path = *clean;
    }
  }
  return files;
}

}  // namespace

void Kustomization(std::string_view input) {
  const MemoryFiles files(SplitFiles(input));
  const Result<kustomize::BuildOutput> output =
      kustomize::Build(Context(), files, "", kustomize::kControllerOptions);
  if (!output) {
    Require(output.error().code == ErrorCode::kInvalid, "a bad kustomization is invalid input");
    return;
  }
  const auto again = document::ParseYaml(document::ToYamlStream(output->objects), "output");
  Require(again && again->size() == output->objects.size(), "every object built can be read");
}

}  // namespace flux::fuzz
