// Prints a build as `kustomize build` does: kustomize_build [--controller] ROOT DIRECTORY
// A Git base must be a file:// URL, and its working tree stands for the ref.
#include <cstdio>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "internal/base/local_files.h"
#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/build.h"
#include "internal/kustomize/limits.h"

namespace flux::kustomize {
namespace {

class DiskFiles final : public FileView {
 public:
  explicit DiskFiles(std::string_view root) : root_(root) {}

  Result<Kind> Stat(std::string_view path) const override {
    std::error_code ignored;
    const auto status = std::filesystem::status(root_ / path, ignored);
    if (is_directory(status)) return Kind::kDirectory;
    return is_regular_file(status) ? Kind::kFile : Kind::kMissing;
  }

  Result<std::string> Read(std::string_view path) const override {
    return ReadLocalFile(root_ / path, kMaxBuildBytes);
  }

  Result<std::vector<std::string>> List(std::string_view path) const override {
    std::set<std::string> names;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(root_ / path, error)) {
      names.insert(entry.path().filename());
    }
    if (error) return Fail(ErrorCode::kNotFound, "{}: {}", path, error.message());
    return std::vector(names.begin(), names.end());
  }

 private:
  std::filesystem::path root_;
};

class LocalRepositories final : public RemoteLoader {
 public:
  Result<std::string> Download(const Context& /*context*/, const std::string& /*url*/) override {
    return Fail(ErrorCode::kFailed, "this program uses no network");
  }

  Result<std::shared_ptr<const FileView>> Checkout(const Context& /*context*/,
                                                   const GitBase& base) override {
    std::string_view path = base.repository;
    if (ConsumePrefix(path, "file://")) return std::make_shared<DiskFiles>(path);
    return Fail(ErrorCode::kFailed, "this program uses no network");
  }
};

Status Run(std::vector<std::string_view> arguments) {
  BuildOptions options =
      std::erase(arguments, "--controller") > 0 ? kControllerOptions : BuildOptions();
  if (arguments.size() != 2)
    return Fail(ErrorCode::kInvalid, "usage: kustomize_build [--controller] ROOT DIRECTORY");
  LocalRepositories repositories;
  options.remote = &repositories;
  const BuildOutput output =
      TRY(Build(Context(), DiskFiles(arguments[0]), TRY(CleanPath(arguments[1])), options));
  for (const std::string& warning : output.warnings) fmt::print(stderr, "warning: {}\n", warning);
  fmt::print("{}", document::ToYamlStream(output.objects));
  return {};
}

}  // namespace
}  // namespace flux::kustomize

int main(int argc, char** argv) {
  const flux::Status done = flux::kustomize::Run({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
