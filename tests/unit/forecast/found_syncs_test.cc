#include "internal/forecast/found_syncs.h"

#include "tests/support/result_matchers.h"

namespace flux::forecast {
namespace {

using test::Must;

// Files whose directories below the root have the given id, and that count their reads.
class NamedFiles final : public FileView {
 public:
  NamedFiles(FileMap files, std::string id) : files_(std::move(files)), id_(std::move(id)) {}

  Result<Kind> Stat(std::string_view path) const override { return files_.Stat(path); }
  Result<std::vector<std::string>> List(std::string_view path) const override {
    return files_.List(path);
  }
  Result<std::string> Read(std::string_view path) const override {
    ++reads_;
    return files_.Read(path);
  }
  std::string ContentId(std::string_view directory) const override {
    return directory.empty() ? "" : id_;
  }

  int reads() const { return reads_; }

 private:
  MemoryFiles files_;
  std::string id_;
  mutable int reads_ = 0;
};

std::string Root(std::string_view path) {
  return fmt::format(R"({{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
      "metadata": {{"name": "ns", "namespace": "ns"}}, "spec": {{"path": "{}"}}}})",
                     path);
}

std::string PathIn(const FileView& files) {
  const auto found = Must(FindOtherSyncs(Context(), files, "own/ns"));
  return found.size() == 1 ? found[0]->root["spec"]["path"].AsString() : "not one sync";
}

TEST(FindOtherSyncs, BuildsADirectoryOnceForEachContent) {
  const FileMap files{{"a/ns/gotk-sync.yaml", Root("./a")},
                      {"own/ns/gotk-sync.yaml", Root("./own")}};
  EXPECT_EQ(PathIn(NamedFiles(files, "once")), "./a");
  const NamedFiles again(files, "once");
  EXPECT_EQ(PathIn(again), "./a");
  EXPECT_EQ(again.reads(), 0);
  EXPECT_EQ(PathIn(MemoryFiles(again, {{"a/ns/gotk-sync.yaml", Root("./b")}})), "./b");
  EXPECT_EQ(PathIn(NamedFiles({{"a/ns/gotk-sync.yaml", Root("./c")}}, "another")), "./c");
}

TEST(FindOtherSyncs, SeesAChangeToAPatchOutsideTheDirectory) {
  for (const char* path : {"./first", "./second"}) {
    const FileMap files{{"a/ns/gotk-sync.yaml", Root("./a")},
                        {"a/ns/kustomization.yaml",
                         "resources: [gotk-sync.yaml]\npatches: [{path: ../../patch.yaml}]"},
                        {"patch.yaml", Root(path)}};
    EXPECT_EQ(PathIn(NamedFiles(files, "patched")), path);
  }
}

}  // namespace
}  // namespace flux::forecast
