#include "internal/forecast/kustomization.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/forecast/input_digest.h"
#include "internal/forecast/path_build.h"
#include "internal/forecast/read_log.h"
#include "internal/manifests/objects.h"

namespace flux::forecast {
namespace {

bool AffectsFlux(const Node& object) {
  const ObjectRef ref = ObjectRef::Of(object);
  return cluster::IsKustomization(object) || cluster::IsController(object) ||
         (ref.group().starts_with("source.") && ref.group().ends_with(".fluxcd.io")) ||
         (ref.group().empty() && (ref.kind == "ConfigMap" || ref.kind == "Secret"));
}

// Whether a generated object's name has a hash of encrypted data. Flux decrypts before it hashes,
// so the real name differs.
bool HasHashOfCiphertext(const Node& object) {
  return !GeneratorNameOf(ObjectRef::Of(object)).empty() && object["sops"].is_null() &&
         manifests::IsSopsEncrypted(object);
}

bool IsUnnamed(const Node& object) {
  const std::string name = ObjectRef::Of(object).ToString();
  return HasPlaceholder(name) || name.contains("ENC[") || HasHashOfCiphertext(object);
}

// Loads the variables, and returns whether Flux will substitute. With no variable at all, Flux
// leaves "${...}" as it is written, unless substituteStrategy is Always.
bool SubstitutesWithVariables(const KustomizationInputs& inputs, KustomizationForecast& predicted) {
  if (!predicted.variables) predicted.variables = inputs.variables();
  return !predicted.variables->values.empty() || !predicted.variables->unread.empty() ||
         predicted.kustomization["spec"]["postBuild"]["substituteStrategy"].text() == "Always";
}

void RecordUnsetVariables(const Node& object, KustomizationForecast& predicted) {
  if (!predicted.variables->unread.empty()) return;
  for (const std::string& name : manifests::RequiredVariables(object)) {
    if (predicted.variables->values.contains(name)) continue;
    predicted.unset_variables.push_back(
        fmt::format("${{{}}} in {}", name, ObjectRef::Of(object).ToString()));
  }
}

// Substitutes variables in `built`, records the objects in `predicted`, and returns the ones that
// affect Flux.
Result<std::vector<Node>> RecordObjects(std::vector<Node> built, const KustomizationInputs& inputs,
                                        KustomizationForecast& predicted) {
  const bool substitutes = manifests::SubstitutesVariables(predicted.kustomization);
  std::vector<Node> declared;
  for (Node& object : built) {
    const bool affects_flux = AffectsFlux(object);
    if (substitutes && manifests::NeedsSubstitution(object) &&
        SubstitutesWithVariables(inputs, predicted)) {
      RecordUnsetVariables(object, predicted);
      const ObjectRef ref = ObjectRef::Of(object);
      object = TRY(While(ref.ToString(), SubstituteIn(affects_flux ? object : cluster::StubOf(ref),
                                                      *predicted.variables)));
    }
    predicted.objects.insert(ObjectRef::Of(object));
    if (IsUnnamed(object)) predicted.unnamed.insert(ObjectRef::Of(object));
    if (affects_flux) declared.push_back(std::move(object));
  }
  return declared;
}

Result<std::vector<Node>> Build(const Context& context, const KustomizationInputs& inputs,
                                const Node& kustomization, KustomizationForecast& predicted) {
  const std::shared_ptr<const Artifact> artifact = TRY(predicted.source->artifact);
  const ReadLog log(*artifact);
  Result<std::vector<Node>> built = BuildPath(context, log, kustomization, inputs.remote);
  predicted.files.merge(log.paths());
  return RecordObjects(TRY(std::move(built)), inputs, predicted);
}

Result<std::string> DigestInput(const Context& context, const KustomizationInputs& inputs,
                                KustomizationForecast& predicted) {
  const Node& kustomization = predicted.kustomization;
  const Source& source = *predicted.source;
  std::string input = document::ToYaml(BuildSettingsOf(kustomization));
  if (manifests::SubstitutesVariables(kustomization)) {
    if (!predicted.variables) predicted.variables = inputs.variables();
    input += Quote(predicted.variables->unread);
    for (const auto& [name, value] : predicted.variables->values)
      input += Quote(name) + Quote(value);
  }
  Result<std::string> files = Fail(ErrorCode::kUnavailable, "there is no artifact");
  if (source.artifact) {
    files = DigestInputFiles(context, **source.artifact, kustomization, inputs.flux_directory);
  }
  TRY(context.Check());
  input += files.value_or(source.identity + PathOf(kustomization).value_or(""));
  return HexEncode(Sha256(input));
}

}  // namespace

Result<std::vector<Node>> ForecastKustomization(const Context& context,
                                                const KustomizationInputs& inputs,
                                                KustomizationForecast& predicted) {
  // Always load the root's variables: one invalid name stops Flux from applying its own manifests,
  // even if nothing uses that variable.
  if (!inputs.flux_directory.empty() && manifests::SubstitutesVariables(predicted.kustomization)) {
    predicted.variables = inputs.variables();
  }
  Result<std::vector<Node>> declared = Build(context, inputs, predicted.kustomization, predicted);
  TRY(context.Check());
  if (declared) return declared;

  predicted.unknown = std::move(declared).error();
  predicted.input = TRY(DigestInput(context, inputs, predicted));
  predicted.objects.clear();
  predicted.unnamed.clear();
  if (inputs.flux_directory.empty()) return {};
  predicted.unset_variables.clear();
  Node flux_directory_only;
  flux_directory_only.Ensure({"spec", "path"}) = inputs.flux_directory;
  declared = Build(context, inputs, flux_directory_only, predicted);
  TRY(context.Check());
  return std::move(declared).value_or(std::vector<Node>());
}

}  // namespace flux::forecast
