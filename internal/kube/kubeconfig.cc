#include "internal/kube/kubeconfig.h"

#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/convert.h>
#include <yaml-cpp/node/detail/impl.h>
#include <yaml-cpp/node/impl.h>
#include <yaml-cpp/node/iterator.h>
#include <yaml-cpp/node/parse.h>

#include <filesystem>
#include <set>

#include "internal/base/local_files.h"
#include "internal/base/strings.h"

namespace flux::kube {
namespace {

constexpr size_t kMaxFileBytes = size_t{8} << 20;
constexpr size_t kMaxTreeBytes = size_t{64} << 20;
constexpr int kMaxDepth = 32;
constexpr size_t kMaxKeys = 1000;

// Copies yaml-cpp's graph, whose aliases may repeat without end, into a tree of bounded size.
class TreeBuilder {
 public:
  Result<Node> Build(const YAML::Node& yaml, int depth = 0) {
    bytes_ += sizeof(Node) + yaml.Scalar().size();
    if (depth > kMaxDepth) {
      return Fail(ErrorCode::kInvalid, "it nests too deeply: the limit is {}", kMaxDepth);
    }
    if (bytes_ > kMaxTreeBytes) {
      return Fail(ErrorCode::kInvalid, "its values and aliases expand too far: the limit is {} MiB",
                  kMaxTreeBytes >> 20);
    }
    if (yaml.IsMap()) return BuildMap(yaml, depth);
    if (yaml.IsScalar()) return BuildScalar(yaml);
    if (!yaml.IsSequence()) return Node();
    Node list = Node::List();
    for (const YAML::Node& item : yaml) list.Append(TRY(Build(item, depth + 1)));
    return list;
  }

 private:
  // A plain scalar keeps its spelling, since an argument may well look like a number.
  static Node BuildScalar(const YAML::Node& yaml) {
    const bool plain = yaml.Tag() == "?";
    if (plain && yaml.Scalar() == "true") return true;
    if (plain && yaml.Scalar() == "false") return false;
    return yaml.Scalar();
  }

  Result<Node> BuildMap(const YAML::Node& yaml, int depth) {
    Node map = Node::Map();
    for (const auto& member : yaml) {
      Node value = TRY(Build(member.second, depth + 1));
      bytes_ += member.first.Scalar().size();
      if (member.first.Scalar() != "<<") {
        map.Ensure(member.first.Scalar()) = std::move(value);
      } else {
        for (const Node& source : value.is_list() ? value.items() : std::vector{value}) {
          for (const auto& [key, inherited] : source.members()) {
            if (!map.Find(key) && map.members().size() <= kMaxKeys) map.Ensure(key) = inherited;
          }
        }
      }
      if (map.members().size() > kMaxKeys) {
        return Fail(ErrorCode::kInvalid, "it has a map of more than {} keys", kMaxKeys);
      }
    }
    return map;
  }

  size_t bytes_ = 0;
};

Result<Node> Parse(const std::string& text) {
  try {
    // YAML also ends a line at a bare carriage return, and yaml-cpp does not.
    return TreeBuilder().Build(
        YAML::Load(text.contains('\n') ? text : ReplaceAll(text, "\r", "\n")));
  } catch (const YAML::Exception& exception) {
    // What follows a colon in yaml-cpp's message is a piece of the input.
    return Fail(
        ErrorCode::kInvalid, "line {} is not valid YAML: {}{}", exception.mark.line + 1,
        Split(exception.msg, ':').front(),
        text.contains("\n\t") ? ". The file is indented with tabs, where YAML needs spaces" : "");
  }
}

// `noun` is "cluster", "user" or "context".
Status MergeEntries(const Node& document, std::string_view noun, const std::string& file,
                    Kubeconfig::Entries& entries) {
  const Node& list = document[fmt::format("{}s", noun)];
  if (!list.is_null() && !list.is_list()) {
    return Fail(ErrorCode::kInvalid, "its {}s are not a list", noun);
  }
  std::set<std::string_view> seen;
  for (const Node& item : list.items()) {
    const std::string& name = item["name"].text();
    if (!seen.insert(name).second) {
      return Fail(ErrorCode::kInvalid, "it defines the {} {} twice", noun, Quote(name));
    }
    entries.try_emplace(name, item[noun], file);
  }
  return {};
}

Status MergeFile(const std::string& file, const std::string& text, Kubeconfig& config) {
  const Node document = TRY(Parse(text));
  const Node& kind = document["kind"];
  if ((!document.is_null() && !document.is_map()) || (!kind.is_null() && kind.text() != "Config")) {
    return Fail(ErrorCode::kInvalid, "it is not a kubeconfig");
  }
  if (config.current_context.empty()) config.current_context = document["current-context"].text();
  TRY(MergeEntries(document, "cluster", file, config.clusters));
  TRY(MergeEntries(document, "user", file, config.users));
  return MergeEntries(document, "context", file, config.contexts);
}

}  // namespace

std::string KubeconfigEntry::Locate(std::string_view path) const {
  if (path.empty()) return "";
  // An absolute `path` replaces the directory.
  return (std::filesystem::path(file).remove_filename() / path).string();
}

Result<Kubeconfig> LoadKubeconfig(std::span<const std::string> paths) {
  Kubeconfig config;
  bool found = false;
  for (const std::string& path : paths) {
    // Passing the content is a common slip, and an error that quoted it would show the credentials.
    if (path.contains('\n') || path.starts_with('{') || path.size() > 1024) {
      return Fail(ErrorCode::kInvalid,
                  "a kubeconfig's content was given where its path is needed: write it to a file, "
                  "or set host and the credentials");
    }
    const std::string file = ExpandHome(path);
    const Result<std::string> text = ReadLocalFile(file, kMaxFileBytes);
    if (FailedWith(text, ErrorCode::kNotFound)) continue;
    if (!text) return Fail(ErrorCode::kInvalid, "kubeconfig: {}", text.error().message);
    TRY(While("kubeconfig " + file, MergeFile(file, *text, config)));
    found = true;
  }
  if (!found)
    return Fail(ErrorCode::kNotFound, "there is no kubeconfig at {}", Join(paths, " or "));
  return config;
}

}  // namespace flux::kube
