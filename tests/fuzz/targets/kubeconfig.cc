#include "internal/kube/kubeconfig.h"
#include <sys/mman.h>
#include <unistd.h>
#include "internal/base/os/descriptors_posix.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {

// Stops short of ResolveConnection, which would open whatever files the input names.
void Kubeconfig(std::string_view input) {
  const os::UniqueFd file(memfd_create("kubeconfig", 0));
  Require(write(file.get(), input.data(), input.size()) == std::ssize(input), "the file is saved");
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());

  const Result<kube::Kubeconfig> once = kube::LoadKubeconfig(std::vector{path});
  if (!once) {
    Require(once.error().code == ErrorCode::kInvalid && once.error().message.contains(path),
            "a bad kubeconfig is invalid input, and is named");
    return;
  }
  const Result<kube::Kubeconfig> twice = kube::LoadKubeconfig(std::vector{path, path});
  Require(twice && twice->current_context == once->current_context &&
              twice->users.size() == once->users.size(),
          "a kubeconfig merged with itself gains nothing");
  for (const auto& [name, user] : once->users) {
    Require(twice->users.at(name).fields == user.fields, "merging leaves a user as it was");
  }
}

}  // namespace flux::fuzz
