#include "internal/forecast/holding.h"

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

bool SteersFlux(const Node& object) {
  const ObjectRef ref = ObjectRef::Of(object);
  return cluster::IsKustomization(object) || cluster::IsController(object) ||
         (ref.group().starts_with("source.") && ref.group().ends_with(".fluxcd.io")) ||
         (ref.group().empty() && (ref.kind == "ConfigMap" || ref.kind == "Secret"));
}

// Flux takes the hash of the plain text.
bool HasHashOfCiphertext(const Node& object) {
  return !GeneratorNameOf(ObjectRef::Of(object)).empty() && object["sops"].is_null() &&
         manifests::IsSopsEncrypted(object);
}

bool IsUnnamed(const Node& object) {
  const std::string name = ObjectRef::Of(object).ToString();
  return HasPlaceholder(name) || name.contains("ENC[") || HasHashOfCiphertext(object);
}

// With no variable at all, Flux leaves "${...}" as it is written, unless it is told otherwise.
bool SubstitutesWithVariables(const HoldingInputs& inputs, KustomizationForecast& holding) {
  if (!holding.variables) holding.variables = inputs.variables();
  return !holding.variables->values.empty() || !holding.variables->unread.empty() ||
         holding.kustomization["spec"]["postBuild"]["substituteStrategy"].text() == "Always";
}

void NoteUnsetVariables(const Node& object, KustomizationForecast& holding) {
  if (!holding.variables->unread.empty()) return;
  for (const std::string& name : manifests::RequiredVariables(object)) {
    if (holding.variables->values.contains(name)) continue;
    holding.unset_variables.push_back(
        fmt::format("${{{}}} in {}", name, ObjectRef::Of(object).ToString()));
  }
}

Result<std::vector<Node>> Collect(std::vector<Node> built, const HoldingInputs& inputs,
                                  KustomizationForecast& holding) {
  const bool substitutes = manifests::SubstitutesVariables(holding.kustomization);
  std::vector<Node> declared;
  for (Node& object : built) {
    const bool steers = SteersFlux(object);
    if (substitutes && manifests::NeedsSubstitution(object) &&
        SubstitutesWithVariables(inputs, holding)) {
      NoteUnsetVariables(object, holding);
      const ObjectRef ref = ObjectRef::Of(object);
      object = TRY(While(ref.ToString(),
                         SubstituteIn(steers ? object : cluster::StubOf(ref), *holding.variables)));
    }
    holding.objects.insert(ObjectRef::Of(object));
    if (IsUnnamed(object)) holding.unnamed.insert(ObjectRef::Of(object));
    if (steers) declared.push_back(std::move(object));
  }
  return declared;
}

Result<std::vector<Node>> Build(const Context& context, const HoldingInputs& inputs,
                                const Node& kustomization, KustomizationForecast& holding) {
  const std::shared_ptr<const Artifact> artifact = TRY(holding.source->artifact);
  const ReadLog log(*artifact);
  Result<std::vector<Node>> built = BuildPath(context, log, kustomization, inputs.remote);
  holding.files.merge(log.paths());
  return Collect(TRY(std::move(built)), inputs, holding);
}

Result<std::string> DigestInput(const Context& context, const HoldingInputs& inputs,
                                KustomizationForecast& holding) {
  const Node& kustomization = holding.kustomization;
  const Source& source = *holding.source;
  std::string input = document::ToYaml(BuildSettingsOf(kustomization));
  if (manifests::SubstitutesVariables(kustomization)) {
    if (!holding.variables) holding.variables = inputs.variables();
    input += Quote(holding.variables->unread);
    for (const auto& [name, value] : holding.variables->values) input += Quote(name) + Quote(value);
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

Result<std::vector<Node>> FillHolding(const Context& context, const HoldingInputs& inputs,
                                      KustomizationForecast& holding) {
  // One badly named variable stops Flux from applying its own manifests, even if nothing uses it.
  if (!inputs.flux_directory.empty() && manifests::SubstitutesVariables(holding.kustomization)) {
    holding.variables = inputs.variables();
  }
  Result<std::vector<Node>> declared = Build(context, inputs, holding.kustomization, holding);
  TRY(context.Check());
  if (declared) return declared;

  holding.unknown = std::move(declared).error();
  holding.input = TRY(DigestInput(context, inputs, holding));
  holding.objects.clear();
  holding.unnamed.clear();
  if (inputs.flux_directory.empty()) return {};
  holding.unset_variables.clear();
  Node own_part;
  own_part.Ensure({"spec", "path"}) = inputs.flux_directory;
  declared = Build(context, inputs, own_part, holding);
  TRY(context.Check());
  return std::move(declared).value_or(std::vector<Node>());
}

}  // namespace flux::forecast
