#include "internal/manifests/deployment.h"

#include <algorithm>
#include <utility>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/manifests/identity.h"
#include "internal/release/catalog.h"

namespace flux::manifests {

using document::Node;

namespace {

constexpr std::string_view kComponentLabel = "app.kubernetes.io/component";

const Node* FindNamed(const Node& list, std::string_view name) {
  for (const Node& item : list.items()) {
    if (item["name"].AsString() == name) return &item;
  }
  return nullptr;
}

Node* FindNamed(Node& list, std::string_view name) {
  return const_cast<Node*>(FindNamed(std::as_const(list), name));
}

}  // namespace

std::string_view ControllerOf(const Node& object) {
  if (KindOf(object) != "Deployment") return "";
  if (FindNamed(PodSpec(object)["containers"], "manager") == nullptr) return "";
  const std::string& label = object["metadata"]["labels"][kComponentLabel].AsString();
  for (const std::string_view component : release::kComponents) {
    if (label == component || NameOf(object) == component) return component;
  }
  return "";
}

const Node& PodSpec(const Node& deployment) { return deployment["spec"]["template"]["spec"]; }

Node& PodSpec(Node& deployment) { return deployment.Ensure({"spec", "template", "spec"}); }

const Node& Manager(const Node& deployment) {
  return *FindNamed(PodSpec(deployment)["containers"], "manager");
}

Node& Manager(Node& deployment) {
  return *FindNamed(PodSpec(deployment).Ensure("containers"), "manager");
}

std::vector<std::string_view> FlagValues(const Node& deployment, std::string_view flag) {
  std::vector<std::string_view> values;
  const std::vector<Node>& arguments = Manager(deployment)["args"].items();
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string_view rest = arguments[i].text();
    if (!ConsumePrefix(rest, flag)) continue;
    if (ConsumePrefix(rest, "=")) {
      values.push_back(rest);
    } else if (rest.empty()) {
      const bool has_value = i + 1 < arguments.size() && !arguments[i + 1].text().starts_with('-');
      values.push_back(has_value ? std::string_view(arguments[i + 1].text()) : "true");
    }
  }
  return values;
}

std::optional<std::string_view> FlagValue(const Node& deployment, std::string_view flag) {
  const std::vector<std::string_view> values = FlagValues(deployment, flag);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

void ReplaceFlag(Node& deployment, std::string_view flag, std::string_view value) {
  Node* arguments = Manager(deployment).Find("args");
  if (arguments == nullptr) return;
  for (Node& argument : arguments->items()) {
    if (Split(argument.text(), '=').front() == flag) argument = fmt::format("{}={}", flag, value);
  }
}

void AppendArgument(Node& deployment, std::string argument) {
  Manager(deployment).Ensure("args").Append(std::move(argument));
}

void PutNamed(Node& list, Node item) {
  if (Node* existing = FindNamed(list, item["name"].AsString())) {
    *existing = std::move(item);
  } else {
    list.Append(std::move(item));
  }
}

}  // namespace flux::manifests
