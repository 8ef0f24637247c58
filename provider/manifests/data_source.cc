#include "provider/manifests/data_source.h"

#include <atomic>

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/path_build.h"
#include "internal/bootstrap/preflight.h"
#include "internal/git/address.h"
#include "internal/manifests/objects.h"
#include "provider/git_settings.h"
#include "provider/rendering.h"

namespace flux::provider {
namespace {

using tf::Value;

constexpr Duration kTimeout = std::chrono::minutes(15);

tf::Schema MakeSchema() {
  tf::Attributes attributes = RenderingAttributes();
  attributes.insert(
      attributes.end(),
      {VersionAttribute(), NamespaceAttribute(),
       tf::String("url", "The repository, as the cluster reaches it.")
           .Required()
           .Validate(GitAddress()),
       tf::String("branch", "The branch that Flux follows.").Default("main").Validate(BranchName()),
       tf::StringMap("files", "Content by path in the repository.").Computed(),
       tf::StringList("images", "The images that the built objects run, sorted.").Computed()});
  return {
      "The files that `flux_bootstrap_git` would commit. It needs no cluster, no Git server and "
      "no provider configuration.",
      std::move(attributes)};
}

// The rest of the repository, which the data source cannot see. It notes being asked for a file
// outside Flux's directory.
class UnseenRepository final : public FileView {
 public:
  explicit UnseenRepository(std::string directory) : directory_(std::move(directory)) {}

  bool was_needed() const { return was_needed_; }

  Result<Kind> Stat(std::string_view path) const override {
    if (!path.starts_with(directory_ + "/")) was_needed_ = true;
    return Kind::kMissing;
  }
  Result<std::string> Read(std::string_view path) const override {
    TRY(Stat(path));
    return Fail(ErrorCode::kNotFound, "there is no file {}", path);
  }
  Result<std::vector<std::string>> List(std::string_view path) const override {
    return Fail(ErrorCode::kNotFound, "there is no directory {}", path);
  }

 private:
  std::string directory_;
  mutable std::atomic<bool> was_needed_ = false;
};

Result<bootstrap::FluxBuild> Build(const Context& context, const bootstrap::Sources& sources,
                                   const bootstrap::FilesSpec& spec, const FileMap& files,
                                   Warnings& warnings) {
  const manifests::FilePaths paths = TRY(bootstrap::PathsOf(spec));
  const UnseenRepository rest(paths.directory);
  FileChanges known(files.begin(), files.end());
  Result<bootstrap::FluxBuild> build =
      bootstrap::BuildFlux(context, sources, MemoryFiles(rest, known), spec);
  if (build || !rest.was_needed()) return build;

  warnings.push_back(
      {"The override was not built",
       "It uses other files of the repository, so it is not checked, and `images` is "
       "without its changes: " +
           build.error().message});
  known[paths.kustomization] = std::string(manifests::kDefaultKustomization);
  return bootstrap::BuildFlux(context, sources, MemoryFiles(rest, known), spec);
}

class ManifestsDataSource final : public tf::DataSource {
 public:
  explicit ManifestsDataSource(Services& services)
      : DataSource(MakeSchema()), services_(services) {}

  void ValidateConfig(const Value& config, tf::Diagnostics& diagnostics) const override {
    ValidateRendering(config, diagnostics);
  }

  Result<Value> Read(tf::Operation& operation, const Value& config) const override {
    WarnOfEmptyControllers(config, Value(), operation.diagnostics);
    Warnings warnings;
    return Reporting(operation, warnings,
                     Render(operation.context.WithTimeout(kTimeout), config, warnings));
  }

 private:
  Result<Value> Render(const Context& context, const Value& config, Warnings& warnings) const {
    bootstrap::FilesSpec spec = TRY(ToFilesSpec(config));
    const Url url = TRY(git::ParseAddress(config["url"].AsString()));
    spec.sync.url = bootstrap::SyncUrl({.url = url});
    spec.sync.branch = config["branch"].AsString();
    const bootstrap::Sources sources = TRY(services_.Sources());
    const FileMap files = TRY(bootstrap::RenderFiles(context, sources, spec, nullptr, nullptr));
    bootstrap::FluxBuild build = TRY(Build(context, sources, spec, files, warnings));
    const bootstrap::Environment offline{.sources = sources};
    const auto view = std::make_shared<MemoryFiles>(files);
    TRY(bootstrap::AdoptChangesFromPath({context, offline, warnings}, {"", view, view}, build));
    TRY(bootstrap::CheckBuild(build, warnings));
    return config.With("version", spec.components.version)
        .With("files", Value::StringMap(files))
        .With("images", Value::StringList(manifests::Images(build.objects)));
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::DataSource> NewManifestsDataSource(Services& services) {
  return std::make_unique<ManifestsDataSource>(services);
}

}  // namespace flux::provider
