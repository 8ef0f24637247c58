#include "provider/manifests/data_source.h"

#include <atomic>

#include "internal/checks/build.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/root_build.h"
#include "internal/git/address.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/flux_files.h"
#include "internal/manifests/objects.h"
#include "internal/source/git_settings.h"
#include "provider/common/attribute_names.h"
#include "provider/common/controller_attributes.h"
#include "provider/common/rendering_attributes.h"
#include "provider/common/report_warnings.h"
#include "provider/config/git_settings.h"

namespace flux::provider {
namespace {

using tf::Value;

constexpr Duration kTimeout = std::chrono::minutes(15);

constexpr const char* kFiles = "files";
constexpr const char* kImages = "images";

Field SyncUrlField(std::string* sync_url) {
  return Field([sync_url](const Value& value) -> Status {
    const Url url = TRY(git::ParseAddress(value.AsString()));
    *sync_url = source::SyncUrl({.url = url});
    return {};
  });
}

AttributeTable ManifestsAttributes(manifests::FilesSpec& spec) {
  return Concatenate(
      RenderingAttributes(spec),
      {{tf::String("url", "The address at which the cluster reaches the repository.")
            .Required()
            .Validate(GitAddress()),
        SyncUrlField(&spec.sync.url)},
       {tf::String("branch", "The branch that Flux syncs.").Default("main").Validate(BranchName()),
        &spec.sync.branch},
       {tf::StringMap(kFiles, "The content of each file, by its path in the repository.")
            .Computed()},
       {tf::StringList(kImages,
                       "The container images that the objects built from the files use, sorted.")
            .Computed()}});
}

tf::Schema ManifestsSchema() {
  return {
      "The files that `flux_bootstrap_git` would commit. It needs no cluster, no Git server and "
      "no provider configuration.",
      SchemaAttributes(ManifestsAttributes)};
}

// Stands in for the rest of the repository, which the data source cannot read. It has no files, and
// records whether a build asked for one outside Flux's directory.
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

// Builds Flux's directory. If kustomization_override needs other files of the repository, this
// warns and builds without the override.
Result<forecast::FluxBuild> Build(const forecast::BuildContext& building,
                                  const manifests::FilesSpec& spec, const FileMap& files,
                                  WarningLog& warnings) {
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  const UnseenRepository rest(paths.directory);
  FileChanges known(files.begin(), files.end());
  Result<forecast::FluxBuild> build = forecast::BuildFlux(building, MemoryFiles(rest, known), spec);
  if (build || !rest.was_needed()) return build;

  warnings.Add(
      "The override was not built",
      "kustomization_override uses other files of the repository, which this data source cannot "
      "read. The override is therefore not checked, and `images` does not reflect it: " +
          build.error().message);
  known[paths.kustomization] = std::string(manifests::kDefaultKustomization);
  return forecast::BuildFlux(building, MemoryFiles(rest, known), spec);
}

class ManifestsDataSource final : public tf::DataSource {
 public:
  explicit ManifestsDataSource(Services& services)
      : DataSource(ManifestsSchema()), services_(services) {}

  void ValidateConfig(const Value& config, tf::Diagnostics& diagnostics) const override {
    ValidateRendering(config, diagnostics);
  }

  Result<Value> Read(tf::Operation& operation, const Value& config) const override {
    WarnOfEmptyControllers(config, Value(), operation.diagnostics);
    WarningLog warnings;
    return ReportWarnings(operation, warnings,
                          Render(operation.context.WithTimeout(kTimeout), config, warnings));
  }

 private:
  Result<Value> Render(const Context& context, const Value& config, WarningLog& warnings) const {
    const manifests::FilesSpec spec = TRY(ToStruct(ManifestsAttributes, config));
    const manifests::BuildInputs inputs = TRY(services_.BuildInputs());
    const FileMap files = TRY(manifests::RenderFiles(context, inputs, spec, nullptr, nullptr));
    const forecast::BuildContext building{context, inputs.remote_resources.get()};
    const auto view = std::make_shared<MemoryFiles>(files);
    forecast::FluxBuild build = TRY(Build(building, spec, files, warnings));
    build = TRY(forecast::WithChangesFromPath(building, {view, view}, std::move(build)));
    TRY(checks::CheckBuild(build, warnings));
    return config.With(attr::kVersion, spec.components.version)
        .With(kFiles, Value::StringMap(files))
        .With(kImages, Value::StringList(manifests::Images(build.objects)));
  }

  Services& services_;
};

}  // namespace

std::unique_ptr<tf::DataSource> NewManifestsDataSource(Services& services) {
  return std::make_unique<ManifestsDataSource>(services);
}

}  // namespace flux::provider
