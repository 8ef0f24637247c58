#include <algorithm>
#include <utility>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/utf8.h"
#include "internal/kustomize/builtins.h"
#include "internal/kustomize/go_json.h"

namespace flux::kustomize {
namespace {

// No message here quotes a value, which may be a secret.
Status AddPair(StringMap& pairs, std::string_view key, std::string_view value) {
  if (pairs.emplace(key, value).second) return {};
  return Fail(ErrorCode::kInvalid, "the key {} is repeated", Quote(key));
}

Status AddEnvFile(StringMap& pairs, const Source& source) {
  // kustomize stops reading, silently, at a line as long as this.
  constexpr size_t kLongLine = 64 << 10;
  int number = 0;
  for (std::string_view line : Split(WithoutBom(source.text), '\n')) {
    ++number;
    if (line.size() >= kLongLine) break;
    if (!document::IsUtf8(line))
      return Fail(ErrorCode::kInvalid, "{}:{}: the line is not UTF-8", source.name, number);
    ConsumeSuffix(line, "\r");
    line.remove_prefix(std::min(line.find_first_not_of(" \t\r\v\f"), line.size()));
    const auto [key, value] = Cut(line, "=").value_or(std::pair(line, ""));
    if (key.empty() || key.starts_with('#')) continue;
    TRY(While(fmt::format("{}:{}", source.name, number), AddPair(pairs, key, value)));
  }
  return {};
}

Status AddLiteral(StringMap& pairs, std::string_view literal) {
  auto [key, value] = Cut(literal, "=").value_or(std::pair("", ""));
  if (key.empty()) return Fail(ErrorCode::kInvalid, "a literal must be key=value");
  if (value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'')) {
    value = value.substr(1, value.size() - 2);
  }
  return AddPair(pairs, key, value);
}

Status AddFile(StringMap& pairs, std::string_view entry, const Directory& directory) {
  const auto [key, path] = Cut(entry, "=").value_or(std::pair(Split(entry, '/').back(), entry));
  if (key.empty() || path.empty() || path.contains('=')) {
    return Fail(ErrorCode::kInvalid, "a file must be path or key=path");
  }
  return AddPair(pairs, key, TRY(directory.Read(path)).text);
}

// Long values are broken into lines.
std::string WrappedBase64(std::string_view bytes) {
  constexpr size_t kWidth = 70;
  std::string encoded = Base64Encode(bytes);
  if (encoded.size() < kWidth) return encoded;
  std::string wrapped;
  for (size_t at = 0; at < encoded.size(); at += kWidth)
    wrapped.append(encoded, at, kWidth) += '\n';
  return wrapped;
}

Status AddData(Node& object, const Step& step, const Directory& directory) {
  StringMap pairs;
  for (const Node& path : step.config["envs"].items())
    TRY(AddEnvFile(pairs, TRY(directory.Read(path.text()))));
  for (const Node& literal : step.config["literals"].items())
    TRY(AddLiteral(pairs, literal.text()));
  for (const Node& file : step.config["files"].items()) TRY(AddFile(pairs, file.text(), directory));

  const bool secret = step.kind == "SecretGenerator";
  StringMap data;
  StringMap binary_data;
  for (auto& [key, value] : pairs) {
    const bool text = !secret && document::IsUtf8(value);
    (secret || text ? data : binary_data)[key] = text ? std::move(value) : WrappedBase64(value);
  }
  SetStringMap(object, "data", data);
  SetStringMap(object, "binaryData", binary_data);
  if (secret) {
    const std::string& type = step.config["type"].text();
    object.Ensure("type") = type.empty() ? "Opaque" : type;
    if (data.empty()) object.Ensure("data") = Node::Map();
  }
  return directory.session().budget.Spend(object);
}

Result<Resource> MakeObject(const Step& step, const Directory& directory) {
  const Node& options = step.config["options"];
  Resource made{
      .object = Node::Map({{"apiVersion", "v1"}, {"kind", ReplaceAll(step.kind, "Generator", "")}}),
      .location = step.label.substr(0, step.label.find(": ")),
      .history = {.generated = true, .needs_hash = !options["disableNameSuffixHash"].AsBool()}};
  for (const std::string_view key : {"name", "namespace"}) {
    const Node& value =
        step.config[key].text().empty() ? step.config["metadata"][key] : step.config[key];
    if (!value.text().empty()) QuoteIfAmbiguous(made.object.Ensure({"metadata", key}) = value);
  }
  if (made.Name().empty()) return Fail(ErrorCode::kInvalid, "the generator needs a name");
  TRY(AddData(made.object, step, directory));
  for (const std::string_view key : {"labels", "annotations"})
    made.SetMetadata(key, ToStringMap(options[key]));
  if (options["immutable"].AsBool()) made.object.Ensure("immutable") = true;
  if (!step.origin.empty()) SetOrigin(made, step.origin);
  return made;
}

// `made` takes the place of `old`, and keeps its identity, labels and annotations.
void Supersede(Resource& old, Resource made, bool merge) {
  for (const std::string_view key : {"labels", "annotations"}) {
    StringMap entries = made.Metadata(key);
    StringMap inherited = old.Metadata(key);
    if (merge && inherited.contains(std::string(kOriginAnnotation)))
      entries.erase(std::string(kOriginAnnotation));
    entries.merge(inherited);
    made.SetMetadata(key, entries);
  }
  for (const std::string_view key : {"name", "namespace"}) {
    const Node& value = old.object["metadata"][key];
    made.object.Ensure("metadata").Erase(key);
    if (!TextOf(value).empty()) made.object.Ensure({"metadata", key}) = value;
  }
  for (const std::string_view key : {"data", "binaryData"}) {
    if (!merge) break;
    StringMap entries = ToStringMap(made.object[key]);
    for (const auto& [name, value] : old.object[key].members())
      entries.emplace(name, TextOf(value));
    SetStringMap(made.object, key, entries);
  }
  old.object = std::move(made.object);
  old.history.needs_hash = old.history.needs_hash && made.history.needs_hash;
}

Result<std::string> HashSuffix(const Node& object) {
  const std::string& kind = object["kind"].text();
  if (kind != "ConfigMap" && kind != "Secret") {
    return Fail(ErrorCode::kInvalid, "a hash suffix is supported only for a ConfigMap or a Secret");
  }
  const auto field = [&](std::string_view key) {
    return IsScalar(object[key]) ? Node(object[key].text()) : object[key];
  };
  // The name has a place in what is hashed, but is always left empty.
  Node hashed = Node::Map({{"kind", kind}, {"name", ""}, {"data", field("data")}});
  const std::string_view extra = kind == "Secret" ? "stringData" : "binaryData";
  if (object[extra].is_map()) hashed.Ensure(extra) = object[extra];
  if (kind == "Secret") hashed.Ensure("type") = field("type");
  TRY(Settle(hashed));

  // Without vowels, or digits that look like them, a suffix spells no word.
  std::string suffix = HexEncode(Sha256(ToGoJson(hashed))).substr(0, 10);
  for (char& digit : suffix) {
    if (const size_t at = std::string_view("013ae").find(digit); at != std::string_view::npos)
      digit = "ghkmt"[at];
  }
  return suffix;
}

}  // namespace

Status Generate(const Step& step, const Directory& directory, Workspace& workspace) {
  Resource made = TRY(MakeObject(step, directory));
  const std::string& behavior = step.config["behavior"].text();
  const bool supersedes = behavior == "merge" || behavior == "replace";
  const std::vector<Resource*> existing = workspace.FindByAnyId(made.Id());
  if (existing.size() != (supersedes ? 1 : 0)) {
    if (supersedes) {
      return Fail(ErrorCode::kInvalid, "there is {} {} to {}",
                  existing.empty() ? "no" : "more than one", made.Id().ToString(), behavior);
    }
    return Fail(ErrorCode::kInvalid,
                "{} is already defined at {}; set behavior to merge or replace",
                made.Id().ToString(), existing[0]->location);
  }
  if (supersedes) {
    Supersede(*existing[0], std::move(made), behavior == "merge");
  } else {
    workspace.Add(std::move(made));
  }
  return {};
}

Status AddHashSuffixes(Resources& resources) {
  for (Resource& resource : resources) {
    if (!resource.history.needs_hash) continue;
    const std::string suffix = TRY(While(resource.location, HashSuffix(resource.object)));
    resource.RememberId();
    const std::string name = resource.Name() + "-" + suffix;
    resource.object.Ensure({"metadata", "name"}) = name;
  }
  return {};
}

}  // namespace flux::kustomize
