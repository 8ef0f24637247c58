// Calls the Kubernetes client for pytest. Reads a JSON object of connection options and "calls"
// from stdin, and prints a JSON list with each call's "value", or its "error" and "code".

#include <algorithm>
#include <array>
#include <iostream>
#include <iterator>

#include "internal/document/json.h"
#include "internal/kube/drift.h"
#include "internal/kube/permissions.h"
#include "internal/kube/pool.h"
#include "internal/kube/staged_apply.h"

namespace flux::kube {
namespace {

constexpr std::array kCodeNames = {"invalid",   "not found",     "conflict",    "unauthenticated",
                                   "forbidden", "proxy refused", "unavailable", "deadline",
                                   "cancelled", "failed"};

// From [api_version, kind, namespace, name].
ObjectRef RefOf(const Node& parts) {
  std::vector<Node> padded = parts.items();
  padded.resize(4);
  return {padded[0].text(), padded[1].text(), padded[2].text(), padded[3].text()};
}

Result<Node> DriftOfEach(const Context& context, Client& client, const Node& call) {
  const auto trusted = [&](const Node& entry) {
    return std::ranges::count(call["trusted"].items(), entry["manager"]) > 0;
  };
  Node drift = Node::List();
  for (const Node& object : call["objects"].items()) {
    const ObjectRef ref = ObjectRef::Of(object);
    const Node live = TRY(client.Get(context, ref));
    for (const std::string& path : FindDrift(object, live, trusted)) {
      drift.Append(ref.ToString() + " " + path);
    }
  }
  return drift;
}

Result<Node> Call(const Context& context, Client& client, const Node& call) {
  const std::string& verb = call["verb"].text();
  const ObjectRef ref = RefOf(call["ref"]);
  const std::vector<Node>& objects = call["objects"].items();
  const bool metadata_only = call["metadata_only"].AsBool();
  if (verb == "get") return client.Get(context, ref, {metadata_only});
  if (verb == "create") return client.Create(context, call["object"]);
  if (verb == "version") return TRY(client.Version(context)).minor;
  if (verb == "drift") return DriftOfEach(context, client, call);
  if (verb == "list") {
    return Node::List(
        TRY(client.List(context, {ref.api_version, ref.kind, ref.ns, call["labels"].text(),
                                  call["fields"].text(), metadata_only})));
  }
  if (verb == "apply") {
    return client.Apply(context, call["object"], {"test", call["dry_run"].AsBool(), metadata_only});
  }
  if (verb == "patch") {
    return client.Patch(context, ref, call["patch"], {"test", call["subresource"].text()});
  }

  Node value = Node::List();
  if (verb == "delete") {
    TRY(client.Delete(context, ref));
  } else if (verb == "learn") {
    client.LearnKinds(objects);
  } else if (verb == "check") {
    std::vector<Action> actions;
    for (const Node& target : call["delete"].items()) actions.push_back({"delete", RefOf(target)});
    TRY(CheckPermissions(context, client, objects, actions));
  } else if (verb == "stages") {
    TRY(ApplyInStages(context, client, objects, [](const Node&) { return "test"; }));
  } else {
    return Fail(ErrorCode::kInvalid, "there is no verb {}", verb);
  }
  return value;
}

Result<Node> Run(std::string_view input) {
  const Node spec = TRY(document::ParseJson(input));
  const std::shared_ptr<Client> client =
      TRY(ClientPool().Connect({.host = spec["host"].text(),
                                .client_certificate = spec["client_certificate"].text(),
                                .client_key = Secret(spec["client_key"].text()),
                                .cluster_ca_certificate = spec["ca"].text(),
                                .config_path = spec["config_path"].text(),
                                .proxy_url = Secret(spec["proxy_url"].text()),
                                .tls_server_name = spec["tls_server_name"].text()}));
  Node results = Node::List();
  for (const Node& call : spec["calls"].items()) {
    const Result<Node> result = Call(Context().WithTimeout(std::chrono::minutes(2)), *client, call);
    results.Append(result ? Node::Map({{"value", *result}})
                          : Node::Map({{"error", result.error().message},
                                       {"code", kCodeNames.at(size_t(result.error().code))}}));
  }
  return results;
}

}  // namespace
}  // namespace flux::kube

int main() {
  const auto results = flux::kube::Run(std::string(std::istreambuf_iterator(std::cin), {}));
  if (!results) {
    std::cerr << results.error().message << '\n';
    return 1;
  }
  std::cout << flux::document::ToJson(*results) << '\n';
}
