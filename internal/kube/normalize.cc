#include "internal/kube/normalize.h"

#include "internal/base/encoding.h"

namespace flux::kube {
namespace {

Node* Descend(Node* node, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) node = node == nullptr ? nullptr : node->Find(key);
  return node;
}

void DefaultProtocols(Node* owner) {
  Node* ports = Descend(owner, {"ports"});
  if (ports == nullptr) return;
  for (Node& port : ports->items()) {
    if (port.is_map() && port["protocol"].text().empty()) port.Ensure("protocol") = "TCP";
  }
}

Node* FindPodSpec(Node& object) {
  if (IsKind(object, "", "Pod")) return object.Find("spec");
  if (IsKind(object, "batch", "CronJob")) {
    return Descend(&object, {"spec", "jobTemplate", "spec", "template", "spec"});
  }
  const std::string_view group = GroupOf(object["apiVersion"].AsString());
  if (group != "apps" && group != "batch") return nullptr;
  return Descend(&object, {"spec", "template", "spec"});
}

void FoldStringData(Node& secret) {
  const Node texts = secret["stringData"];
  if (!texts.is_map()) return;
  for (const auto& member : texts.members()) {
    // The server refuses anything else, and the user should hear of it.
    if (!member.value.is_string() && !member.value.is_null()) return;
  }
  for (const auto& [key, text] : texts.members()) {
    secret.Ensure({"data", key}) = Base64Encode(text.text());
  }
  secret.Erase("stringData");
}

}  // namespace

Node NormalizeForApply(Node object) {
  object.Erase("status");
  if (Node* metadata = object.Find("metadata")) {
    for (const char* key : {"uid", "resourceVersion", "managedFields"}) metadata->Erase(key);
  }
  if (IsKind(object, "", "Secret")) FoldStringData(object);
  if (IsKind(object, "", "Service")) DefaultProtocols(object.Find("spec"));
  for (const char* key : {"containers", "initContainers"}) {
    if (Node* containers = Descend(FindPodSpec(object), {key})) {
      for (Node& container : containers->items()) DefaultProtocols(&container);
    }
  }
  return object;
}

}  // namespace flux::kube
