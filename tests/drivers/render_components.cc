// Prints gotk-components.yaml. Standard input is a JSON object of flux_bootstrap_git's attributes.
// The cache is where the provider keeps it.
#include <cstdio>

#include "internal/base/local_files.h"
#include "internal/document/json.h"
#include "internal/manifests/render.h"

namespace flux {
namespace {

using document::Node;

void Assign(const Node& value, std::string& option) { option = value.text(); }

void Assign(const Node& value, bool& option) { option = value.AsBool(); }

void Assign(const Node& value, manifests::StringSet& option) {
  option.clear();
  for (const Node& item : value.items()) option.insert(item.text());
}

Result<std::string> Render() {
  const Node input = TRY(document::ParseJson(TRY(ReadLocalFile("/dev/stdin", 1 << 20))));
  const auto read = [&](std::string_view name, auto& option) {
    if (const Node* value = input.Find(name)) Assign(*value, option);
  };
  release::Request request{.version = release::EmbeddedVersion().ToString()};
  read("version", request.version);
  read("manifests_path", request.manifests_path);
  manifests::ComponentsOptions options;
  read("namespace", options.namespace_name);
  read("components", options.components);
  read("components_extra", options.components_extra);
  read("cluster_domain", options.cluster_domain);
  read("registry", options.registry);
  read("image_pull_secret", options.image_pull_secret);
  read("log_level", options.log_level);
  read("network_policy", options.network_policy);
  read("watch_all_namespaces", options.watch_all_namespaces);
  read("toleration_keys", options.toleration_keys);

  const auto source = release::NewSource(TRY(http::NewClient()), CacheDirectory());
  return manifests::RenderComponents(TRY(source->Get(Context(), request)), options);
}

}  // namespace
}  // namespace flux

int main() {
  const flux::Result<std::string> text = flux::Render();
  std::fputs(text ? text->c_str() : text.error().message.c_str(), text ? stdout : stderr);
  return text ? 0 : 1;
}
