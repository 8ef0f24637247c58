// Input just above those of the limits in docs/guides/limits.md that no module's own test meets.
// Those that need a server are in tests/acceptance/test_limits.py.
#include "internal/base/os/subprocess.h"
#include "internal/git/advertisement.h"
#include "internal/git/object_store.h"
#include "internal/git/tree_view.h"
#include "internal/kube/connection.h"
#include "internal/kube/kubeconfig.h"
#include "internal/kustomize/build.h"
#include "internal/release/local_directory.h"
#include "internal/tf/msgpack.h"
#include "provider/config/git_settings.h"
#include "tests/support/scratch.h"

namespace flux {
namespace {

using test::Fails;
using test::Must;

constexpr ErrorCode kInvalid = ErrorCode::kInvalid;
constexpr size_t kMebibyte = 1 << 20;

std::string Repeat(std::string_view text, size_t count) {
  std::string repeated;
  while (count-- > 0) repeated.append(text);
  return repeated;
}

class Limits : public ::testing::Test {
 protected:
  Result<kube::Kubeconfig> Load(const std::string& kubeconfig) const {
    return kube::LoadKubeconfig(std::vector{scratch.Write("kubeconfig", kubeconfig)});
  }

  test::ScratchDirectory scratch;
};

TEST_F(Limits, KubeconfigSize) {
  EXPECT_TRUE(Fails(Load(std::string((8 * kMebibyte) + 1, '#')), kInvalid, "limit of 8388608"));
  const std::string anchor = "a: &a " + std::string(kMebibyte / 16, 'a');
  EXPECT_TRUE(Load(anchor + "\nb: [" + Repeat("*a,", 1000) + "]"));
  EXPECT_TRUE(Fails(Load(anchor + "\nb: [" + Repeat("*a,", 1023) + "]"), kInvalid, "too far"));
}

TEST_F(Limits, KubeconfigShape) {
  EXPECT_TRUE(Load(Repeat("{a: ", 32) + Repeat("}", 32)));
  EXPECT_TRUE(Fails(Load(Repeat("{a: ", 33) + Repeat("}", 33)), kInvalid, "too deeply"));
  std::string keys;
  for (int key = 0; key < 1000; ++key) keys += fmt::format("k{}: v\n", key);
  EXPECT_TRUE(Load(keys));
  EXPECT_TRUE(Fails(Load(keys + "more: v"), kInvalid, "more than 1000 keys"));
}

TEST_F(Limits, CertificateFile) {
  scratch.Write("ca", std::string((4 * kMebibyte) + 1, 'a'));
  const std::string path = scratch.Write("kubeconfig", R"(
current-context: a
contexts: [{name: a, context: {cluster: a}}]
clusters: [{name: a, cluster: {server: "https://api.test", certificate-authority: ca}}]
)");
  EXPECT_TRUE(Fails(kube::ResolveConnection({.config_path = path}), kInvalid, "limit of 4194304"));
}

TEST_F(Limits, KeyRing) {
  const std::string path = scratch.Write("ring", std::string((16 * kMebibyte) + 1, 'a'));
  git::Committer committer;
  EXPECT_TRUE(Fails(provider::LoadKeyRing(tf::Value::Map({{"gpg_key_ring", path}}), committer),
                    kInvalid, "limit of 16777216"));
}

TEST_F(Limits, FileOfALocalRelease) {
  scratch.Write("rbac.yaml", std::string((32 * kMebibyte) + 1, '#'));
  const auto local = Must(release::OpenLocalRelease(scratch.path(), release::EmbeddedVersion()));
  EXPECT_TRUE(
      Fails(local.files->Read(local.directory + "/rbac.yaml"), kInvalid, "limit of 33554432"));
}

TEST_F(Limits, OutputOfAProgram) {
  if (test::kIsWindows) GTEST_SKIP();
  const auto print = [](size_t bytes) {
    return Must(os::RunCommand(Context(), {"head", {"-c", std::to_string(bytes), "/dev/zero"}}))
        .outcome;
  };
  EXPECT_TRUE(print(kMebibyte));
  EXPECT_TRUE(Fails(print(kMebibyte + 1), kInvalid, "more than"));
}

TEST_F(Limits, DepthOfATerraformValue) {
  const auto decode = [](size_t depth) {
    tf::Type type = tf::Type::Bool();
    for (size_t level = 0; level < depth; ++level) type = tf::Type::List(std::move(type));
    return tf::DecodeMsgpack(std::string(depth, '\x91') + '\xc3', type);
  };
  EXPECT_TRUE(decode(100));
  EXPECT_TRUE(Fails(decode(101), kInvalid, "more than 100 deep"));
}

TEST_F(Limits, Refs) {
  git::Advertisement advertisement;
  for (int ref = 1; ref < 1'000'000; ++ref) {
    advertisement.refs.emplace_hint(advertisement.refs.end(), std::to_string(1'000'000 + ref), "");
  }
  const std::string line = std::string(40, 'a') + " refs/heads/";
  EXPECT_TRUE(git::AddRef(line + "last", advertisement));
  EXPECT_TRUE(Fails(git::AddRef(line + "more", advertisement), kInvalid, "more than 1000000 refs"));
}

TEST_F(Limits, SymbolicLinks) {
  // Link N leads to link N - 1, and an object's content is its id as a number.
  git::Tree tree{{"0", {git::TreeEntry::kFile, std::string(40, '0')}}};
  for (int link = 1; link <= 41; ++link) {
    tree[std::to_string(link)] = {git::TreeEntry::kLink, fmt::format("{:040}", link - 1)};
  }
  const auto files = git::ViewTree(
      std::string(40, 'a'),
      [&](const std::string& id, git::ObjectType type) {
        return type == git::ObjectType::kTree ? git::FormatTree(tree)
                                              : std::to_string(std::stoi(id));
      },
      git::Links::kFollowed);
  EXPECT_TRUE(files->Read("40"));
  EXPECT_TRUE(Fails(files->Read("41"), kInvalid, "more than 40"));
}

TEST_F(Limits, FileInGit) {
  std::vector<git::Object> objects;
  objects.push_back({git::ObjectType::kBlob, std::string((256 * kMebibyte) + 1, '\0')});
  const std::string pack = Must(git::BuildPack(objects));
  git::ObjectStore store(git::PackCache(scratch.path(), "repository", {}));
  Must(store.AddPack(Context(), "", [&](const auto& write) { return write(pack); }));
  EXPECT_TRUE(Fails(store.Read(Must(git::ObjectId(objects.front())), git::ObjectType::kBlob),
                    kInvalid, "larger than 256 MiB"));
}

TEST_F(Limits, DirectoriesWithoutAKustomization) {
  const auto list = [](size_t depth) {
    return kustomize::LoadKustomization(MemoryFiles({{Repeat("d/", depth) + "notes", ""}}), "");
  };
  EXPECT_TRUE(list(100));
  EXPECT_TRUE(Fails(list(101), kInvalid, "more than 100 deep"));
}

TEST_F(Limits, PartsOfAFieldPath) {
  for (const std::string& step :
       {"labels: [{pairs: {a: b}, fields: [{path: " + Repeat("a/", 256) + "a}]}]",
        "replacements: [{source: {name: a, fieldPath: " + Repeat("a.", 256) +
            "a}, targets: [{select: {name: a}}]}]"}) {
    const MemoryFiles files({{"kustomization.yaml", "resources: [a.yaml]\n" + step},
                             {"a.yaml", "{apiVersion: v1, kind: A, metadata: {name: a}}"}});
    EXPECT_TRUE(Fails(kustomize::Build(Context(), files, ""), kInvalid, "more than 256 parts"));
  }
}

}  // namespace
}  // namespace flux
