#include "provider/common/wait_targets.h"

namespace flux::provider {

tf::Attribute WaitTargetsAttribute(std::string description) {
  using tf::Matches;
  using tf::String;
  return tf::ObjectList(
             "objects", std::move(description),
             {String("kind", "The object's kind.")
                  .Required()
                  .Validate(Matches("a kind, such as `Kustomization`", "[A-Z][A-Za-z0-9-]*")),
              String("name", "The object's name.")
                  .Required()
                  .Validate(Matches("a name, without its namespace", R"([^/%\pC]*[^/%\pC.])")),
              String("namespace", "The object's namespace. Omit it only for a cluster-scoped kind.")
                  .Validate(Matches("an RFC 1123 label", "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")),
              String("api_version",
                     "The object's API version. It is needed only if two API groups have a kind of "
                     "the same name.")
                  .Validate(Matches("an API version, such as `apps/v1`",
                                    "[a-z0-9][-a-z0-9.]*(/[a-z0-9]+)?"))})
      .Required();
}

std::vector<kube::ObjectRef> ToWaitTargets(const tf::Value& objects) {
  std::vector<kube::ObjectRef> targets;
  for (const tf::Value& object : objects.items()) {
    targets.push_back({object["api_version"].AsString(), object["kind"].AsString(),
                       object["namespace"].AsString(), object["name"].AsString()});
  }
  return targets;
}

tf::Attribute TransitiveAttribute() {
  return tf::Bool("transitive",
                  "Also wait for what the objects apply, what they depend on, and their sources, "
                  "at any depth.");
}

}  // namespace flux::provider
