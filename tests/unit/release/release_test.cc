#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "internal/base/encoding.h"
#include "internal/base/local_files.h"
#include "internal/base/parallel.h"
#include "internal/release/archive.h"
#include "internal/release/catalog.h"
#include "internal/release/disk_cache.h"
#include "internal/release/local_directory.h"
#include "internal/release/source.h"
#include "tests/support/fake_clock.h"
#include "tests/support/result_matchers.h"
#include "tests/support/scratch.h"

namespace flux::release {
namespace {

using test::Fails;
using test::Must;

TEST(Version, OrdersAsSemanticVersioningDoes) {
  const std::vector<std::string> rising = {"v0.41.2",     "v2.9.0-1",     "v2.9.0-rc",
                                           "v2.9.0-rc.2", "v2.9.0-rc.10", "v2.9.0-rc.a",
                                           "v2.9.0",      "v2.10.0"};
  for (size_t i = 0; i < rising.size(); ++i) {
    EXPECT_EQ(Must(ParseVersion(rising[i])).ToString(), rising[i]);
    for (size_t j = 0; j < rising.size(); ++j) {
      EXPECT_EQ(Must(ParseVersion(rising[i])) <=> Must(ParseVersion(rising[j])), i <=> j);
    }
  }
  EXPECT_EQ(Must(ParseVersion("v1.33.1+k3s-1")).ToString(), "v1.33.1");
}

TEST(Version, RefusesAnythingElse) {
  for (const char* text : {"", "latest", "2.8.8", "v2.8", "v2.8.8.1", "v2.08.8", "v2.8.8-",
                           "v2.8.8-a/../b", "v2.8.99999999999", "v2.8.8\n"}) {
    EXPECT_TRUE(Fails(ParseVersion(text), ErrorCode::kInvalid, "is not a version")) << text;
  }
}

TEST(Catalog, TellsReleasesApartByTheirImages) {
  const auto identify = [](const std::vector<std::string>& images,
                           const std::optional<Version>& likely) {
    return IdentifyRelease(images, likely).value_or(Version()).ToString();
  };
  const std::string helm = "registry.example:5000/helm-controller:v1.3.0@sha256:00";
  EXPECT_EQ(identify({helm}, {}), "v2.6.4");
  EXPECT_EQ(identify({helm}, Version{2, 6, 1}), "v2.6.1");
  EXPECT_EQ(identify({helm, "x/source-controller:v1.6.1"}, Version{2, 6, 1}), "v2.6.2");
  EXPECT_EQ(identify({helm, "x/source-controller:v1.2.4"}, {}), "v0.0.0");
  EXPECT_EQ(identify({"nginx:1"}, {}), "v0.0.0");
}

// Answers a request for an archive with each of `failures` in turn, and then with the embedded one.
class FakeMirror final : public http::Client {
 public:
  explicit FakeMirror(std::vector<int> failures = {}) : failures_(std::move(failures)) {}

  Result<http::Response> Send(const Context& /*context*/, const http::Request& request) override {
    if (request.url.ends_with("_checksums.txt")) return checksums;
    const size_t turn = requests++;
    last_url = request.url;
    if (turn < failures_.size()) return http::Response{.status = failures_[turn]};
    return http::Response{.status = 200, .body = std::string(EmbeddedArchive())};
  }

  std::atomic<size_t> requests = 0;
  std::string last_url;
  http::Response checksums{.status = 404};

 private:
  std::vector<int> failures_;
};

class SourceTest : public testing::Test {
 protected:
  Result<Release> Get(const std::shared_ptr<FakeMirror>& mirror, const Request& request) const {
    return NewSource(mirror, "")->Get(context, request);
  }

  test::FakeClock clock;
  Context context{{}, clock};
  test::ScratchDirectory scratch;
  std::string directory = scratch.path();
};

TEST_F(SourceTest, AsksGitHubByDefault) {
  const auto mirror = std::make_shared<FakeMirror>();
  Must(Get(mirror, {.version = "v2.7.0"}));
  EXPECT_EQ(mirror->last_url,
            "https://github.com/fluxcd/flux2/releases/download/v2.7.0/manifests.tar.gz");
}

TEST_F(SourceTest, RetriesOnlyTransientFaults) {
  const Request request{"v2.7.0", "http://mirror.test"};
  EXPECT_TRUE(Get(std::make_shared<FakeMirror>(std::vector{503, 429}), request));
  EXPECT_TRUE(Fails(Get(std::make_shared<FakeMirror>(std::vector{403}), request),
                    ErrorCode::kForbidden, "HTTP 403"));
  EXPECT_TRUE(Fails(Get(std::make_shared<FakeMirror>(std::vector(99, 502)), request),
                    ErrorCode::kUnavailable, "HTTP 502"));
}

TEST_F(SourceTest, ChecksADownloadAndCachesOnlyAGoodOne) {
  const std::string right = HexEncode(Sha256(EmbeddedArchive()));
  const std::string wrong(64, '0');
  const std::string others = wrong + "  install.yaml\n" + wrong + "  old-manifests.tar.gz\n";
  const struct {
    const char* name;
    http::Response checksums;
    std::string pin;
    const char* error = "";
  } cases[] = {
      {"no file", {404}},
      {"a bucket that hides its missing files", {403}},
      {"a page in place of the file", {200, {}, "<html>"}},
      {"a match", {200, {}, others + right + "  manifests.tar.gz\n"}, right},
      {"a mismatch", {200, {}, others + wrong + "  manifests.tar.gz"}, "", "checksum file"},
      {"a mismatch, saved on Windows",
       {200, {}, "\xEF\xBB\xBF" + wrong + " *manifests.tar.gz\r\n"},
       right,
       "checksum file"},
      {"a wrong pin", {404}, wrong, "manifests_sha256"},
      {"a file that cannot be read", {500}, "", "HTTP 500"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const auto mirror = std::make_shared<FakeMirror>();
    mirror->checksums = each.checksums;
    const std::string cache = directory + "/" + each.name;
    const Result<Release> release =
        NewSource(mirror, cache)->Get(context, {"v2.7.0", "http://mirror.test", each.pin});
    EXPECT_EQ(release.has_value(), std::string_view(each.error).empty());
    EXPECT_TRUE(release || release.error().message.contains(each.error));
    EXPECT_EQ(std::filesystem::exists(cache + "/releases"), release.has_value());
  }
}

TEST_F(SourceTest, APinHoldsForACachedOrEmbeddedReleaseToo) {
  const auto mirror = std::make_shared<FakeMirror>();
  const auto source = NewSource(mirror, directory);
  for (const std::string& version : {std::string("v2.7.0"), EmbeddedVersion().ToString()}) {
    Must(source->Get(context, {version, "http://mirror.test"}));
    const Request pinned{version, "http://mirror.test", std::string(64, '0')};
    EXPECT_TRUE(Fails(source->Get(context, pinned), ErrorCode::kInvalid, "manifests_sha256"));
    EXPECT_TRUE(Fails(NewSource(mirror, directory)->Get(context, pinned), ErrorCode::kInvalid,
                      "manifests_sha256"));
  }
}

TEST_F(SourceTest, ManyThreadsShareOneDownload) {
  const auto mirror = std::make_shared<FakeMirror>();
  const auto source = NewSource(mirror, "");
  Must(ParallelFor(8, 8, [&](size_t) -> Status {
    TRY(source->Get(Context(), {"v2.7.0", "http://mirror.test"}));
    return {};
  }));
  EXPECT_EQ(mirror->requests, 1);
}

TEST_F(SourceTest, LatestIsResolvedOnce) {
  const auto mirror = std::make_shared<FakeMirror>();
  const auto source = NewSource(mirror, "");
  EXPECT_EQ(Must(source->ResolveLatest(context, "http://mirror.test")), EmbeddedVersion());
  const size_t before = mirror->requests;
  EXPECT_EQ(Must(source->Get(context, {"latest", "http://mirror.test"})).version,
            EmbeddedVersion());
  EXPECT_EQ(mirror->requests, before);
}

TEST_F(SourceTest, ExplainsAPathThatHoldsNoRelease) {
  const auto mirror = std::make_shared<FakeMirror>();
  EXPECT_TRUE(Fails(Get(mirror, {"v2.7.0", "oci://mirror.test"}), ErrorCode::kInvalid, "http"));
  EXPECT_TRUE(Fails(Get(mirror, {"v2.7.0", directory + "/x"}), ErrorCode::kNotFound, "/x"));
  EXPECT_TRUE(Fails(Get(mirror, {"v2.7.0", directory}), ErrorCode::kInvalid, "holds neither"));
}

TEST_F(SourceTest, OverlayCanReadBesideItself) {
  Must(WritePrivateFile(directory + "/overlay/kustomization.yaml", "resources: [../base.yaml]"));
  Must(WritePrivateFile(directory + "/base.yaml", "base"));
  const auto mirror = std::make_shared<FakeMirror>();
  const Release release = Must(Get(mirror, {"v2.7.0", directory + "/overlay"}));
  EXPECT_TRUE(release.is_overlay);
  EXPECT_EQ(release.version.ToString(), "v2.7.0");
  EXPECT_EQ(Must(release.files->Read(JoinPath(ParentPath(release.directory), "base.yaml"))),
            "base");
  EXPECT_TRUE(
      Fails(Get(mirror, {"latest", directory + "/overlay"}), ErrorCode::kInvalid, "Set version"));
}

TEST_F(SourceTest, DiskCacheIsBoundedAndLeavesOtherFilesAlone) {
  Must(WritePrivateFile(directory + "/other", ""));
  const DiskCache cache(directory);
  for (size_t i = 0; i < DiskCache::kMaxEntries + 5; ++i) cache.Store(std::to_string(i), "archive");
  const std::vector<std::string> names = Must(ListLocalDirectory(directory));
  EXPECT_EQ(names.size(), DiskCache::kMaxEntries + 1);
  EXPECT_EQ(names.front(), "other");
}

}  // namespace
}  // namespace flux::release
