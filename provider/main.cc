#include <cstdio>
#include <string_view>
#include <vector>

#include "internal/base/os/process.h"
#include "internal/crypto/openssl_setup.h"
#include "internal/tfserver/plugin.h"
#include "provider/provider.h"

namespace {

constexpr const char* kNameAndVersion = "terraform-provider-flux " FLUX_VERSION "\n";
constexpr std::string_view kLocalAddress = "terraform.local/local/flux";
constexpr const char* kUsage = R"(
A Terraform and OpenTofu provider that bootstraps Flux. It is a plugin: they start it themselves.
Install it in a provider mirror, name it in your configuration, and run `terraform init`:

  terraform {
    required_providers {
      flux = { source = "terraform.local/local/flux" }
    }
  }

Options:
  -debug [ADDRESS]  Serve until Ctrl-C, and print the setting that attaches Terraform to this
                    process. ADDRESS is the provider's source, if it is not the one above.
  --version         Print the version.
  --help            Print this text.
)";

void PrintUsage(std::FILE* stream) {
  std::fputs(kNameAndVersion, stream);
  std::fputs(kUsage, stream);
}

int ExitCode(const flux::Status& status) {
  if (!status) std::fprintf(stderr, "error: %s\n", status.error().message.c_str());
  return status ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  flux::os::PrepareProcess();
  flux::crypto::PrepareOpenSsl();
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.empty() && flux::tfserver::StartedByTerraform()) {
    return ExitCode(flux::tfserver::ServePlugin(*flux::provider::NewProvider()));
  }

  // As in Go programs, an option may have one dash or two.
  std::string_view option = arguments.empty() ? "" : arguments.front();
  if (option.starts_with("--")) option.remove_prefix(1);
  if (option == "-debug" && arguments.size() <= 2) {
    const std::string_view address = arguments.size() == 2 ? arguments.back() : kLocalAddress;
    return ExitCode(flux::tfserver::ServeForDebugging(*flux::provider::NewProvider(), address));
  }
  if (option == "-version") {
    std::fputs(kNameAndVersion, stdout);
    return 0;
  }
  const bool asked = option == "-help" || option == "-h";
  PrintUsage(asked ? stdout : stderr);
  return asked ? 0 : 1;
}
