#include "internal/source/remote_resources.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/support/fake_git.h"

namespace flux::source {
namespace {

using test::AccessTo;
using test::Fails;
using test::FakeGit;
using test::FakeRemote;
using test::Must;

constexpr const char* kBase = "https://git.test/base.git";

TEST(RemoteLoader, ChecksOutARefOnceAndWithoutTheProvidersCredentials) {
  FakeGit fake;
  fake.settings.push.http.certificate_authority = "pem";
  fake.settings.push.proxy_url = Secret("http://proxy.test");
  FakeRemote& base = fake.At(kBase);
  const std::string first = base.refs[git::TagRef("both")] = base.Push("main", {{"a", "first"}});
  base.refs["HEAD"] = base.Push("main", {{"a", "default"}});
  base.Push("both", {{"a", "hidden by the tag"}});
  base.Push("dev", {{"a", "branch"}});
  const auto loader = NewRemoteLoader(fake.settings.push, fake.Opener());
  const auto read = [&](const std::string& ref) {
    return Must(Must(loader->Checkout(Context(), {kBase, ref}))->Read("a"));
  };

  EXPECT_EQ(read(""), "default");
  EXPECT_EQ(read(first), "first");
  EXPECT_EQ(read("both"), "first");
  EXPECT_EQ(read("dev"), "branch");
  base.Push("dev", {{"a", "moved"}});
  EXPECT_EQ(read("dev"), "branch");
  EXPECT_TRUE(Fails(loader->Checkout(Context(), {kBase, "de"}), ErrorCode::kInvalid,
                    "has no branch or tag \"de\""));

  git::Access expected = AccessTo(kBase, {.certificate_authority = "pem"});
  expected.proxy_url = fake.settings.push.proxy_url;
  EXPECT_TRUE(fake.opened.at(0) == expected);
}

}  // namespace
}  // namespace flux::source
