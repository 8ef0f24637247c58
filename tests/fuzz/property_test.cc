// Gives every fuzz target its seeds, and the same mutations of them on every run.
//   property_test SEEDS_FOLDER
// A failure ends the program, and leaves its input in ./last-input.
#include <fcntl.h>

#include <array>
#include <random>

#include "internal/base/local_files.h"
#include "internal/base/os/descriptors_posix.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

constexpr int kMutationsOfEachSeed = 1000;
constexpr size_t kMaxSeedBytes = 64 << 10;

struct Target {
  const char* name;
  void (*run)(std::string_view);
};

constexpr auto kTargets = std::to_array<Target>({
    {"archive", Archive},
    {"document", Document},
    {"duration", Durations},
    {"git_reply", GitReply},
    {"keys", Keys},
    {"kubeconfig", Kubeconfig},
    {"kustomization", Kustomization},
    {"msgpack", Msgpack},
    {"oci_layer", OciLayer},
    {"oci_text", OciText},
    {"selector", Selector},
    {"url", Urls},
});

std::string Mutate(std::string text, std::mt19937& random) {
  const auto position = [&] { return random() % (text.size() + 1); };
  for (size_t edits = 1 + (random() % 3); edits > 0; --edits) {
    const size_t at = position();
    const size_t length = 1 + (random() % 8);
    const std::string piece = text.substr(position(), length);
    switch (random() % 4) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.insert(at, piece);
        break;
      case 2:
        text.replace(at, 1, piece.substr(0, 1));
        break;
      default:
        text.replace(at, 1, 1, static_cast<char>(random()));
    }
  }
  return text;
}

void Save(std::string_view input, const os::UniqueFd& file) {
  Require(pwrite(file.get(), input.data(), input.size(), 0) == std::ssize(input) &&
              ftruncate(file.get(), std::ssize(input)) == 0,
          "the input is saved");
}

Status Run(const Target& target, const std::string& seeds) {
  const os::UniqueFd last_input(open("last-input", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string folder = fmt::format("{}/{}", seeds, target.name);
  for (const std::string& name : TRY(ListLocalDirectory(folder))) {
    const std::string seed = TRY(ReadLocalFile(fmt::format("{}/{}", folder, name), kMaxSeedBytes));
    fmt::print(stderr, "{}/{}\n", target.name, name);
    std::mt19937 random(seed.size());
    for (int count = 0; count <= kMutationsOfEachSeed; ++count) {
      const std::string input = count == 0 ? seed : Mutate(seed, random);
      Save(input, last_input);
      target.run(input);
    }
  }
  return {};
}

}  // namespace
}  // namespace flux::fuzz

int main(int argc, char** argv) {
  flux::fuzz::Require(argc == 2, "the argument is the folder of seeds");
  for (const auto& target : flux::fuzz::kTargets) {
    const flux::Status status = flux::fuzz::Run(target, argv[1]);
    if (!status) flux::fuzz::Require(false, status.error().message.c_str());
  }
}
