// Builds a kustomization as kustomize 5.8.1 does, from a read-only view of files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/result.h"
#include "internal/document/node.h"
#include "internal/kustomize/remote.h"

namespace flux::kustomize {

// Which files a kustomization may name. Directories may always lie anywhere in the view, and
// nothing is ever read from outside it.
enum class LoadRestriction : uint8_t {
  kRootOnly,  // only those in or below its own directory
  kNone,      // any
};

// The order of the output, where the kustomization has no `sortOptions`.
enum class Order : uint8_t {
  kLegacy,    // by kind, with namespaces first and webhooks last
  kAsListed,  // as the kustomizations list them
};

// The defaults are those of the `kustomize` program.
struct BuildOptions {
  LoadRestriction load_restriction = LoadRestriction::kRootOnly;
  Order order = Order::kLegacy;
  // Whether the directory being built may lack a kustomization file (see LoadKustomization).
  bool generate_kustomization = false;
  // Without one, a remote resource is an error. Must outlive the call.
  RemoteLoader* remote = nullptr;
};

// How kustomize-controller and the `flux` program build.
inline constexpr BuildOptions kControllerOptions{.load_restriction = LoadRestriction::kNone,
                                                 .order = Order::kAsListed,
                                                 .generate_kustomization = true};

struct BuildOutput {
  // document::ToYamlStream(objects) is what `kustomize build` prints.
  std::vector<document::Node> objects;
  // For each object, the file that held or generated it. That of a remote one has "//" in it.
  std::vector<std::string> origins;
  // One for each patch whose target matches nothing, starting with "file:line: ".
  std::vector<std::string> warnings;
};

// `directory` is a clean path in `files`. A fault in the input, a missing file included, is
// kInvalid and starts with "file:line: ". Errors of `files` and `options.remote` keep their code.
Result<BuildOutput> Build(const Context& context, const FileView& files, std::string_view directory,
                          const BuildOptions& options = {});

// Builds as if `kustomization` were the directory's kustomization file. To lay settings over a
// directory, edit what LoadKustomization returns and pass it here.
Result<BuildOutput> Build(const Context& context, const FileView& files, std::string_view directory,
                          const document::Node& kustomization, const BuildOptions& options);

// The directory's kustomization file, read as kustomize-controller reads that of a Kustomization's
// own path: a number may stand for text, unknown fields and schemas are left out, and it may be
// empty. Where the directory has none, a generated one whose resources are every .yaml and .yml
// file below it, and in place of their contents the subdirectories that have a kustomization file
// of their own. kNotFound if `directory` is not a directory.
Result<document::Node> LoadKustomization(const FileView& files, std::string_view directory);

// Checks a kustomization's syntax, fields and types, and refuses unsupported features, without
// reading anything that it names. Field names come back in their documented case. Errors start
// with "`name`:line: ".
Result<document::Node> ParseKustomization(std::string_view text, std::string_view name);

// `text` without a BOM, carriage returns, or the indentation that all its lines have.
std::string Dedent(std::string_view text);

// What to commit for a kustomization that a user typed. Text that kustomize reads as it is meant,
// which includes a BOM, CRLF and uniform indentation, comes back byte for byte. Only text that
// those would break, such as an indented "---", is rewritten without them.
std::string CleanKustomization(std::string_view text);

}  // namespace flux::kustomize
