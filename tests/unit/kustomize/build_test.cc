// What cannot be compared with the kustomize program; test_kustomize_engine.py has the rest.
#include "internal/kustomize/build.h"

#include <gtest/gtest.h>

#include <stop_token>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/limits.h"
#include "internal/kustomize/limits.h"
#include "tests/support/result_matchers.h"

namespace flux::kustomize {
namespace {

using document::Node;
using test::Fails;
using test::Must;
constexpr ErrorCode kInvalid = ErrorCode::kInvalid;

std::string Object(std::string_view name) {
  return fmt::format("kind: A\nmetadata:\n  name: {}\n", name);
}

std::string Repeat(std::string_view text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

Result<BuildOutput> BuildRoot(FileMap files, const BuildOptions& options = {}) {
  return Build(Context(), MemoryFiles(std::move(files)), "", options);
}

// Builds one object, named "a", with more lines in the kustomization.
Result<BuildOutput> BuildWith(const std::string& lines, const std::string& object = Object("a")) {
  return BuildRoot({{"kustomization.yaml", "resources: [a.yaml]\n" + lines}, {"a.yaml", object}});
}

std::string Names(const BuildOutput& output) {
  std::vector<std::string> names;
  names.reserve(output.objects.size());
  for (const Node& object : output.objects) names.push_back(object["metadata"]["name"].text());
  return Join(names, " ");
}

struct FakeRemote final : RemoteLoader {
  FileMap urls;
  FileMap repository;
  int checkouts = 0;

  Result<std::string> Download(const Context& /*context*/, const std::string& url) override {
    if (urls.contains(url)) return urls.at(url);
    return Fail(ErrorCode::kNotFound, "status 404");
  }
  Result<std::shared_ptr<const FileView>> Checkout(const Context& /*context*/,
                                                   const GitBase& base) override {
    if (base.ref != "v1") return Fail(ErrorCode::kUnavailable, "no answer");
    ++checkouts;
    return std::make_shared<MemoryFiles>(repository);
  }

  Result<BuildOutput> Build(std::string_view resources) {
    return BuildRoot({{"kustomization.yaml", fmt::format("resources: [{}]", resources)}},
                     {.remote = this});
  }
};

TEST(Build, GeneratesAKustomizationAsTheControllerDoes) {
  const FileMap files = {
      {"z.yml", Object("z")},          {"README.md", "Not YAML: ["},
      {"a/deep/x.yaml", Object("x")},  {"b/kustomization.yaml", "resources: [used.yaml]"},
      {"b/used.yaml", Object("used")}, {"b/unused.yaml", Object("unused")}};
  EXPECT_EQ(Names(Must(BuildRoot(files, kControllerOptions))), "x used z");
  EXPECT_TRUE(Fails(BuildRoot(files), kInvalid, "has no kustomization.yaml"));
  EXPECT_EQ(Names(Must(BuildRoot({{"README.md", ""}}, kControllerOptions))), "");
}

TEST(Build, TakesAKustomizationLaidOverADirectory) {
  const MemoryFiles files(FileMap{{"app/a.yaml", Object("a")}});
  Node kustomization = Must(LoadKustomization(files, "app"));
  kustomization.Ensure("namePrefix") = "x-";
  EXPECT_EQ(Names(Must(Build(Context(), files, "app", kustomization, kControllerOptions))), "x-a");
}

TEST(Build, WarnsOfATargetThatMatchesNothing) {
  const BuildOutput output = Must(BuildWith(
      "patches:\n- target: {name: b}\n  patch: '[{\"op\": \"remove\", \"path\": \"/x\"}]'\n"));
  EXPECT_EQ(output.warnings,
            std::vector<std::string>{
                R"(kustomization.yaml:3: patches[0]: no object matches the target {"name":"b"})"});
}

TEST(Build, ErrorsGiveTheFileTheLineAndThePatch) {
  EXPECT_TRUE(Fails(BuildWith(R"(patches:
- target: {name: a}
  patch: |
    - {op: add, path: /spec, value: {}}
    - {op: remove, path: /spec/x}
)"),
                    kInvalid,
                    "kustomization.yaml:3: patches[0]: A a (a.yaml:1): kustomization.yaml:6: "
                    "remove /spec/x: there is no key \"x\""));
}

TEST(Build, ErrorsHoldNoSecret) {
  FakeRemote remote;
  for (const auto& built : {BuildWith("secretGenerator: [{name: s, literals: [hunter2]}]"),
                            remote.Build("'https://me:hunter2@example.com/a.yaml?token=hunter2'"),
                            remote.Build("'https://hunter2@example.com/org/repo//app'")}) {
    ASSERT_FALSE(built);
    EXPECT_FALSE(built.error().message.contains("hunter2")) << built.error().message;
  }
}

TEST(Build, RefusesWhatItDoesNotSupportByName) {
  for (const auto& [lines, words] : {
           std::pair("openapi: {path: a.json}", "kustomization.yaml:2: openapi is not supported"),
           {"crds: [a.json]", "crds is not supported"},
           {"validators: [a.yaml]", "validators is not supported"},
           {"transformers: ['{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: "
            "a}}']",
            "ValueAddTransformer is not supported"},
           {"replacements: [{sourceValue: b, targets: [{select: {}, fieldPaths: [kind.key]}]}]",
            "not for YAML"},
           {"bases: [https://example.com/a.yaml]", "remote resources are not allowed"},
           {"bases: [../a.yaml]", "outside the repository"},
           {"patches: [{path: /a.yaml}]", "outside the repository"},
       }) {
    EXPECT_TRUE(Fails(BuildWith(lines), kInvalid, words));
  }
}

TEST(Build, StopsWhenCancelled) {
  std::stop_source stop;
  stop.request_stop();
  const MemoryFiles files(FileMap{{"a.yaml", Object("a")}});
  EXPECT_TRUE(Fails(Build(Context(stop.get_token()), files, "", kControllerOptions),
                    ErrorCode::kCancelled, ""));
}

TEST(Remote, LoadsFilesAndChecksARepositoryOutOnce) {
  FakeRemote remote;
  remote.urls = {{"https://example.com/a.yaml", Object("a")},
                 {"https://example.com/org/repo/b?ref=v1", "<html>"}};
  remote.repository = {{"b/kustomization.yaml", "resources: [b.yaml]"},
                       {"b/b.yaml", Object("b")},
                       {"c/kustomization.yaml", "{resources: [../b], namePrefix: c}"}};
  EXPECT_EQ(Names(Must(remote.Build(
                "'https://example.com/a.yaml', 'https://example.com/org/repo/b?ref=v1', "
                "'https://example.com/org/repo//c?ref=v1'"))),
            "a b cb");
  EXPECT_EQ(remote.checkouts, 1);
}

TEST(Remote, FailuresKeepTheirCause) {
  FakeRemote remote;
  remote.repository = {
      {"up/kustomization.yaml", "resources: [../../a]"},
      {"loop/kustomization.yaml", "resources: ['git@example.com:org/repo/loop?ref=v1']"}};
  EXPECT_TRUE(
      Fails(remote.Build("'https://example.com/x/y/a.yaml'"), ErrorCode::kNotFound, "status 404"));
  EXPECT_TRUE(
      Fails(remote.Build("'https://example.com/org/repo'"), ErrorCode::kUnavailable, "no answer"));
  EXPECT_TRUE(Fails(remote.Build("'git@example.com:org/repo/up?ref=v1'"), kInvalid,
                    "outside the repository"));
  EXPECT_TRUE(Fails(remote.Build("'git@example.com:org/repo/loop?ref=v1'"), kInvalid, "cycle"));
}

TEST(Remote, ParsesGitBases) {
  for (const auto& [reference, base] : {
           std::pair("https://h.example/g/sub/r//a/b?ref=v1&timeout=9",
                     GitBase{"https://h.example/g/sub/r", "v1", "a/b"}),
           {"git::https://h.example/o/r/a?version=a%2Fb", {"https://h.example/o/r", "a/b", "a"}},
           {"ssh://git@h.example:22/g/sub/r.git/a",
            {"ssh://git@h.example:22/g/sub/r.git", "", "a"}},
           {"git@h.example:o/r", {"git@h.example:o/r", "", ""}},
           {"github.com/o/r/a", {"https://github.com/o/r", "", "a"}},
           {"ssh://git@github.com/o/r", {"git@github.com:o/r", "", ""}},
           {"https://h.example/o/p/_git/r/a", {"https://h.example/o/p/_git/r", "", "a"}},
           {"file:///srv/r", {"file:///srv/r", "", ""}},
       }) {
    EXPECT_EQ(ParseGitBase(reference), base) << reference;
  }
  for (const char* other :
       {"", "../base", "h.example/o/r", "https://h.example/r", "github.com/o/r//../a"}) {
    EXPECT_FALSE(ParseGitBase(other)) << other;
  }
}

TEST(CleanKustomization, ChangesOnlyTextThatWouldBeMisread) {
  const std::string clean = "---\nresources:\n- a.yaml\nnamespace: a\n";
  for (const std::string& kept : {clean,
                                  "\uFEFF" + ReplaceAll(clean, "\n", " \r\n"),
                                  {"  resources: []\n  namespace: a\n  "},
                                  {"  broken: ["}}) {
    EXPECT_EQ(CleanKustomization(kept), kept);
  }
  for (const std::string indent : {"  ", "\t"}) {
    EXPECT_EQ(CleanKustomization("\uFEFF" + indent + ReplaceAll(clean, "\n", "\r\n" + indent)),
              clean);
  }
}

TEST(Limits, IncludeDepth) {
  FileMap files = {{"kustomization.yaml", "resources: [d1]"}};
  for (size_t i = 1; i <= kMaxIncludeDepth + 1; ++i) {
    files[fmt::format("d{}/kustomization.yaml", i)] =
        i > kMaxIncludeDepth ? "resources: []" : fmt::format("resources: [../d{}]", i + 1);
  }
  EXPECT_TRUE(Fails(BuildRoot(files), kInvalid, "nested more than 100 deep"));
  files["kustomization.yaml"] = "resources: [d2]";
  EXPECT_TRUE(BuildRoot(files));
}

TEST(Limits, Kustomizations) {
  EXPECT_TRUE(Fails(
      BuildRoot({{"kustomization.yaml", "resources:\n" + Repeat("- d\n", kMaxKustomizations + 1)},
                 {"d/kustomization.yaml", "resources: []"}}),
      kInvalid, "resources[10000]: the build includes more than 10000"));
}

TEST(Limits, MergedElements) {
  const std::string head = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
  const std::string patch = "patches: [{patch: " + Quote(head) + "}]";
  EXPECT_TRUE(BuildWith(patch, head + "secrets:\n" + Repeat("- name: a\n", kMaxMergedElements)));
  EXPECT_TRUE(
      Fails(BuildWith(patch, head + "secrets:\n" + Repeat("- name: a\n", kMaxMergedElements + 1)),
            kInvalid, "secrets: the list has more than 5000"));
}

TEST(Limits, Copying) {
  const auto copy = [](std::string_view from, std::string_view to, size_t times,
                       const std::string& value) {
    const std::string operation = fmt::format("    - {{op: copy, from: {}, path: {}}}\n", from, to);
    return BuildWith("patches:\n- target: {}\n  patch: |\n" + Repeat(operation, times),
                     Object("a") + "x: " + value);
  };
  const std::string mebibyte(1 << 20, 'a');
  EXPECT_TRUE(copy("/x", "/y", (kMaxBuildBytes >> 20) - 3, mebibyte));
  EXPECT_TRUE(
      Fails(copy("/x", "/y", (kMaxBuildBytes >> 20) - 2, mebibyte), kInvalid, "more than 512 MiB"));
  EXPECT_TRUE(copy("/x", "/x/x", document::kMaxDepth - 2, "{}"));
  EXPECT_TRUE(
      Fails(copy("/x", "/x/x", document::kMaxDepth - 1, "{}"), kInvalid, "more than 256 deep"));
}

}  // namespace
}  // namespace flux::kustomize
