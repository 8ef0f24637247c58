// Git servers in memory, and the provider's settings for one repository on them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "internal/source/repository.h"
#include "tests/support/fake_remote.h"
#include "tests/support/result_matchers.h"

namespace flux::test {

inline git::Access AccessTo(std::string_view address, git::HttpAccess http = {}) {
  return {.url = Must(git::ParseAddress(address)), .http = std::move(http)};
}

struct FakeGit {
  // The repository at `address`, which starts out empty.
  FakeRemote& At(std::string_view address) { return *Find(AccessTo(address).url); }

  // The repository of the settings.
  FakeRemote& ours() { return *Find(settings.push.url); }

  source::OpenRemote Opener() {
    return [this](const git::Access& access, const git::Committer&) {
      opened.push_back(access);
      return Find(access.url);
    };
  }

  source::Repository Open(source::StoredHostKeys host_keys = {}) {
    return Must(source::Repository::Open(settings, Opener(), std::move(host_keys)));
  }

  std::shared_ptr<FakeRemote> Find(const Url& url) {
    std::shared_ptr<FakeRemote>& remote = remotes[url.Authority() + url.path];
    if (!remote) remote = std::make_shared<FakeRemote>();
    return remote;
  }

  source::GitSettings settings{
      .push = AccessTo("https://git.test/fleet.git", {"robot", Secret("hunter2")}),
      .branch = "main"};
  std::vector<git::Access> opened;  // what each repository was opened with, in order
  std::map<std::string, std::shared_ptr<FakeRemote>> remotes;
};

}  // namespace flux::test
