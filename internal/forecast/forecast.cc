#include "internal/forecast/forecast.h"

#include <algorithm>
#include <deque>

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/forecast/kustomization.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/objects.h"

namespace flux::forecast {
namespace {

using cluster::FindObject;
using cluster::LiveObjects;

// A pass must be repeated if it used a source or variables that a later Kustomization declares
// differently. This limits the length of a chain of such dependencies.
constexpr int kMaxPasses = 6;
constexpr size_t kMaxKustomizations = 20'000;
// Limits a chain of sources that include, or are generated from, other sources.
constexpr int kMaxSourceDepth = 8;

// The part of a source's spec that decides what it fetches.
Node FetchSettingsOf(const Node& source) {
  Node settings = source["spec"];
  for (const char* field :
       {"accessFrom", "certSecretRef", "insecure", "interval", "provider", "proxySecretRef",
        "secretRef", "serviceAccountName", "sts", "suspend", "timeout", "verify"}) {
    settings.Erase(field);
  }
  return settings;
}

// Whether a forecast would come out the same with either version of an object.
bool AreEquivalent(const Node& a, const Node& b) {
  Variables of_a;
  Variables of_b;
  of_a.AddFrom(a);
  of_b.AddFrom(b);
  return a.is_null() == b.is_null() && of_a == of_b && FetchSettingsOf(a) == FetchSettingsOf(b);
}

// One walk over the Kustomizations, parents first.
class Pass {
 public:
  // `earlier` are the declared objects that the previous pass found.
  Pass(const Context& context, const ForecastInputs& inputs, const LiveObjects& earlier)
      : context_(context), inputs_(inputs), earlier_(earlier) {}

  Status Run() {
    if (!inputs_.root.is_null()) TRY(AddWithDescendants(WithRootVariables(inputs_.root)));
    // A Kustomization that does not descend from the root was created by other means, or is about
    // to be pruned. Start with the ones that have no live parent.
    for (const bool parentless_only : {true, false}) {
      for (const auto& [ref, live] : *inputs_.kustomizations) {
        if (parentless_only && inputs_.kustomizations->contains(cluster::AppliedBy(live))) continue;
        TRY(AddWithDescendants(live));
      }
    }
    return {};
  }

  // Returns an object that this pass used in one version and then found declared in another. If
  // there is one, the pass must be repeated.
  std::optional<ObjectRef> FindOutdatedLookup() const {
    for (const auto& [ref, used] : looked_up_) {
      const Node& declared = FindObject(forecast_.declared, ref);
      if (declared.is_null() ? earlier_.contains(ref) : !used || !AreEquivalent(*used, declared)) {
        return ref;
      }
    }
    return std::nullopt;
  }

  Forecast Take() { return std::move(forecast_); }

 private:
  Status AddWithDescendants(const Node& top) {
    if (forecast_.kustomizations.contains(ObjectRef::Of(top))) return {};
    std::deque<Node> queue{top};
    for (; !queue.empty(); queue.pop_front()) {
      const ObjectRef ref = ObjectRef::Of(queue.front());
      if (forecast_.kustomizations.contains(ref)) continue;
      KustomizationForecast& predicted = forecast_.kustomizations[ref];
      predicted.kustomization = std::move(queue.front());
      predicted.kustomization.Erase("status");
      predicted.source = OpenSource(cluster::SourceOf(predicted.kustomization));
      if (forecast_.kustomizations.size() > kMaxKustomizations) {
        predicted.unknown =
            Fail(ErrorCode::kFailed, "the provider forecasts at most {} Kustomizations",
                 kMaxKustomizations)
                .error();
        predicted.input =
            predicted.source->identity + document::ToYaml(predicted.kustomization["spec"]);
        continue;
      }
      const bool is_root = ref == ObjectRef::Of(inputs_.root);
      const KustomizationInputs build_inputs{[&] { return LoadVariables(predicted.kustomization); },
                                             inputs_.remote, is_root ? inputs_.flux_directory : ""};
      std::vector<Node> declared = TRY(ForecastKustomization(context_, build_inputs, predicted));
      if (!predicted.kustomization["spec"]["kubeConfig"].is_null())
        continue;  // applies to another cluster
      for (Node& object : declared) {
        if (cluster::IsKustomization(object)) queue.push_back(object);
        const ObjectRef declared_ref = ObjectRef::Of(object);
        forecast_.declared.emplace(declared_ref, std::move(object));
      }
    }
    return {};
  }

  // Substitutes the root's variables in `object`, as the root does in Flux's own manifests.
  Node WithRootVariables(const Node& object) {
    if (inputs_.flux_directory.empty() || !manifests::SubstitutesVariables(inputs_.root) ||
        !manifests::NeedsSubstitution(object)) {
      return object;
    }
    return SubstituteIn(object, LoadVariables(inputs_.root)).value_or(object);
  }

  // Returns the declared version of an object if one is known, and otherwise the live one.
  Result<Node> Lookup(const ObjectRef& ref) {
    if (ref == ObjectRef::Of(inputs_.root_source)) return WithRootVariables(inputs_.root_source);
    if (!looked_up_.contains(ref)) {
      const Node& declared = FindObject(forecast_.declared, ref);
      const Node& known = declared.is_null() ? FindObject(earlier_, ref) : declared;
      looked_up_.emplace(ref, known.is_null() ? inputs_.live(ref) : known);
    }
    return looked_up_.at(ref);
  }

  Variables LoadVariables(const Node& kustomization) {
    const Node& post_build = kustomization["spec"]["postBuild"];
    Variables variables;
    for (const Node& from : post_build["substituteFrom"].items()) {
      const ObjectRef ref{"v1", from["kind"].AsString(), ObjectRef::Of(kustomization).ns,
                          from["name"].AsString()};
      const Result<Node> variable_source = Lookup(ref);
      if (variable_source && (!variable_source->is_null() || from["optional"].AsBool())) {
        if (variable_source->is_null()) variables.absent.push_back(ref.ToString());
        variables.AddFrom(*variable_source);
        continue;
      }
      // The ConfigMap or Secret cannot be read, and may override any variable loaded so far.
      for (auto& [name, value] : variables.values) value = Placeholder(ref.ToString() + value);
      variables.unread += ref.ToString();
    }
    variables.Add(post_build["substitute"]);
    return variables;
  }

  std::string IdentityOf(const ObjectRef& ref, int depth = 0) {
    const Node source = Lookup(ref).value_or(Node());
    if (source.is_null() || depth > kMaxSourceDepth) return ref.ToString();
    const Node& spec = source["spec"];
    std::vector<Node> references = spec["sources"].items();
    if (spec["sourceRef"].is_map()) references.push_back(spec["sourceRef"]);
    for (const Node& include : spec["include"].items()) references.push_back(include["repository"]);
    std::string identity = ref.kind + document::ToYaml(FetchSettingsOf(source));
    for (const Node& reference : references) {
      identity += IdentityOf(cluster::ReferredSource(reference, source), depth + 1);
    }
    return Placeholder(identity);
  }

  Result<std::shared_ptr<const Artifact>> OpenArtifact(const ObjectRef& ref) {
    const Node source = TRY(Lookup(ref));
    if (source.is_null()) {
      return Fail(ErrorCode::kFailed, "its source, {}, does not exist", ref.ToString());
    }
    Result<source::Revision> commit = inputs_.checkout(source);
    if (!commit) {
      return Fail(ErrorCode::kFailed, "it reads {}: {}", ref.ToString(), commit.error().message);
    }
    Artifact::Includes includes;
    for (const Node& include : source["spec"]["include"].items()) {
      const Node& to =
          include["toPath"].is_null() ? include["repository"]["name"] : include["toPath"];
      includes[CleanPath(to.AsString()).value_or("")] +=
          IdentityOf(cluster::ReferredSource(include["repository"], source)) +
          include["fromPath"].AsString();
    }
    return std::make_shared<const Artifact>(*std::move(commit), source, std::move(includes));
  }

  std::shared_ptr<const Source> OpenSource(const ObjectRef& ref) {
    std::shared_ptr<const Source>& source = sources_[ref];
    if (!source) {
      source = std::make_shared<const Source>(
          Source{ref, Lookup(ref).value_or(Node()), IdentityOf(ref), OpenArtifact(ref)});
    }
    return source;
  }

  const Context& context_;
  const ForecastInputs& inputs_;
  const LiveObjects& earlier_;
  Forecast forecast_;
  std::map<ObjectRef, Result<Node>> looked_up_;
  std::map<ObjectRef, std::shared_ptr<const Source>> sources_;
};

// With the default that the API server gives to `optional`.
Node PostBuildOf(const Node& kustomization) {
  Node post_build = kustomization["spec"]["postBuild"];
  if (Node* sources = post_build.Find("substituteFrom")) {
    for (Node& from : sources->items()) from.Ensure("optional") = from["optional"].AsBool();
  }
  return post_build;
}

}  // namespace

const KustomizationForecast* Forecast::Find(const ObjectRef& kustomization) const {
  const auto found = kustomizations.find(kustomization);
  return found == kustomizations.end() ? nullptr : &found->second;
}

Result<Forecast> ForecastTree(const Context& context, const ForecastInputs& inputs) {
  LiveObjects earlier;
  for (int number = 1;; ++number) {
    Pass pass(context, inputs, earlier);
    TRY(pass.Run());
    const std::optional<ObjectRef> outdated = pass.FindOutdatedLookup();
    Forecast forecast = pass.Take();
    if (!outdated) return forecast;
    if (number == kMaxPasses) {
      for (auto& [ref, predicted] : forecast.kustomizations) {
        predicted.unknown =
            Fail(ErrorCode::kFailed, "{} changes with every sync, so the forecast does not settle",
                 outdated->ToString())
                .error();
        predicted.input =
            predicted.source->identity + document::ToYaml(predicted.kustomization["spec"]);
      }
      return forecast;
    }
    earlier = std::move(forecast.declared);
  }
}

std::string_view GeneratorNameOf(const ObjectRef& ref) {
  constexpr size_t kHashLength = 10;
  const size_t dash = ref.name.find_last_not_of("2456789bcdfghkmt");
  const bool is_generated = ref.group().empty() &&
                            (ref.kind == "ConfigMap" || ref.kind == "Secret") &&
                            dash != std::string::npos && ref.name[dash] == '-' &&
                            dash + 1 + kHashLength == ref.name.size();
  return is_generated ? std::string_view(ref.name).substr(0, dash) : "";
}

bool ContainsOrReplaces(const ObjectRefs& built, const ObjectRef& ref) {
  if (cluster::ContainsObject(built, ref)) return true;
  ObjectRef first = ref;
  first.name = GeneratorNameOf(ref);
  if (first.name.empty()) return false;
  for (auto it = built.lower_bound(first); it != built.end() && it->kind == ref.kind &&
                                           it->ns == ref.ns && it->name.starts_with(first.name);
       ++it) {
    if (GeneratorNameOf(*it) == first.name) return true;
  }
  return false;
}

bool HaveSameSettings(const KustomizationForecast& a, const KustomizationForecast& b) {
  return PathOf(a.kustomization).value_or("") == PathOf(b.kustomization).value_or("") &&
         BuildSettingsOf(a.kustomization) == BuildSettingsOf(b.kustomization) &&
         PostBuildOf(a.kustomization) == PostBuildOf(b.kustomization) &&
         (!a.variables || !b.variables || a.variables == b.variables);
}

}  // namespace flux::forecast
