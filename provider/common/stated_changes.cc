#include "provider/common/stated_changes.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/delivery/delivery.h"
#include "provider/common/attribute_names.h"
#include "provider/common/setup_attributes.h"
#include "provider/common/version.h"

namespace flux::provider {
namespace {

using Lines = std::vector<std::string>;
using tf::Value;

constexpr size_t kMaxValueBytes = 120;
// No value is shown at or below a member with one of these names.
constexpr std::array<std::string_view, 7> kOpaqueMembers{attr::kAdditionalFiles,
                                                         attr::kKubernetes,
                                                         attr::kKustomizationOverride,
                                                         attr::kPrerequisites,
                                                         "env",
                                                         "patch",
                                                         "substitute"};

bool IsOpaque(std::string_view member) { return std::ranges::count(kOpaqueMembers, member) > 0; }

// Gives nothing for a value that is not to be shown.
std::optional<std::string> Show(const Value& value) {
  if (value.is_sequence()) {
    Lines items;
    for (const Value& item : value.items()) {
      std::optional<std::string> shown = Show(item);
      if (!shown) return std::nullopt;
      items.push_back(*std::move(shown));
    }
    if (value.kind() == Value::Kind::kSet) std::ranges::sort(items);
    return "[" + Join(items, ", ") + "]";
  }
  std::string text = value.text();
  // In a commit message, a host would act on a text such as "fixes #1".
  if (value.kind() == Value::Kind::kMap || text.size() > kMaxValueBytes || text.contains('\n') ||
      text.contains('#'))
    return std::nullopt;
  if (text.contains("://")) {
    const Result<Url> url = ParseUrl(text);
    if (!url) return std::nullopt;
    text = fmt::format("{}://{}{}", url->scheme, url->Authority(), url->path);
  }
  return text.empty() || text.contains(' ') || HasControlCharacter(text) ? Quote(text) : text;
}

std::string DescribeSetting(const std::string& name, const Value& before, const Value& after,
                            bool is_opaque) {
  const std::optional<std::string> from = is_opaque ? std::nullopt : Show(before);
  const std::optional<std::string> to = is_opaque ? std::nullopt : Show(after);
  if (before.is_null()) return "Set " + name + (to ? " to " + *to : "");
  if (after.is_null()) return "Unset " + name + (from ? ", which was " + *from : "");
  if (!from || !to || from == to) return "Change " + name;
  return fmt::format("Change {} from {} to {}", name, *from, *to);
}

// Descends into maps, and into lists of objects, so that each line is about one value.
void DescribeDifferences(const std::string& name, const Value& before, const Value& after,
                         bool is_opaque, Lines& lines) {
  if (before == after) return;
  const auto both = [&](const auto& test) {
    return (before.is_null() || test(before)) && (after.is_null() || test(after));
  };
  const auto is_map = [](const Value& value) { return value.kind() == Value::Kind::kMap; };
  const size_t count = lines.size();
  if (both(is_map)) {
    Value::Members keys = before.members();
    keys.insert(after.members().begin(), after.members().end());
    for (const auto& [key, unused] : keys)
      DescribeDifferences(name + "." + key, before[key], after[key], is_opaque || IsOpaque(key),
                          lines);
  } else if (both([&](const Value& value) {
               return value.kind() == Value::Kind::kList &&
                      std::ranges::all_of(value.items(), is_map);
             })) {
    const auto item = [](const Value& list, size_t i) {
      return i < list.items().size() ? list.items()[i] : Value();
    };
    for (size_t i = 0; i < std::max(before.items().size(), after.items().size()); ++i)
      DescribeDifferences(fmt::format("{}[{}]", name, i), item(before, i), item(after, i),
                          is_opaque, lines);
  }
  if (lines.size() == count) lines.push_back(DescribeSetting(name, before, after, is_opaque));
}

Lines DescribeSettings(const tf::Schema& schema, const tf::Change& change,
                       const std::set<std::string>& ineffective) {
  const Value before = schema.Effective(change.prior);
  const Value after = schema.Effective(change.planned);
  Lines lines;
  for (const tf::Attribute& attribute : schema.attributes()) {
    const std::string& name = attribute.name;
    const bool is_output = attribute.computed && !attribute.optional;
    if (is_output || name == attr::kSecrets || name == attr::kConfigMaps) continue;
    // A change of the release has lines of its own.
    if (name == attr::kVersion && !ineffective.contains(name) && !FollowsLatest(before) &&
        !FollowsLatest(after) && !after[attr::kEmbeddedManifests].AsBool())
      continue;
    const size_t first = lines.size();
    DescribeDifferences(name, before[name], after[name], attribute.sensitive || IsOpaque(name),
                        lines);
    if (lines.size() == first && change.prior[name] != change.planned[name])
      DescribeDifferences(name, change.prior[name], change.planned[name], IsOpaque(name), lines);
    for (size_t i = first; i < lines.size() && ineffective.contains(name); ++i)
      lines[i] += ", which has no effect on the files that Git already has";
  }
  return lines;
}

// State cannot show whether a write-only value has changed, and the cluster may give the two plans
// different answers.
void DescribeEntries(const tf::Change& change, const char* attribute, std::string_view kind,
                     Lines& lines) {
  const auto name_of = [&](const std::string& name, const Value& entry) {
    const Value& ns = entry[attr::kNamespace];
    return fmt::format("{} {}/{}", kind,
                       (ns.is_null() ? change.planned[attr::kNamespace] : ns).AsString(), name);
  };
  const Value& before = change.prior[attribute];
  const Value& after = change.planned[attribute];
  const Value write_only = kind == "Secret" ? WriteOnlySecretsOf(change.config) : Value();
  for (const auto& [name, entry] : after.members()) {
    if (before[name].is_null() || name_of(name, before[name]) != name_of(name, entry)) {
      lines.push_back("Write " + name_of(name, entry));
    } else if (before[name] != entry) {
      const bool rotates = kind == "Secret" && before[name]["data"] != entry["data"];
      lines.push_back((rotates ? "Rotate " : "Update ") + name_of(name, entry));
    } else if (!write_only[name].is_null()) {
      lines.push_back(fmt::format("Rotate {}, if its data_wo differs", name_of(name, entry)));
    }
  }
  for (const auto& [name, entry] : before.members()) {
    if (after[name].is_null() || name_of(name, after[name]) != name_of(name, entry))
      lines.push_back("Remove " + name_of(name, entry));
  }
}

Lines DescribeRegistryLogin(const tf::Change& change) {
  const Value& secret = change.planned[attr::kImagePullSecret];
  const auto differs = [&](const char* name) { return change.prior[name] != change.planned[name]; };
  const bool has_login = !change.config[attr::kRegistryCredentials].AsString().empty() ||
                         !change.config[attr::kRegistryCredentialsWo].AsString().empty();
  if (!has_login || (!differs(attr::kRegistryCredentials) && !differs(attr::kImagePullSecret) &&
                     !differs(attr::kRegistryCredentialsWoVersion)))
    return {};
  return {fmt::format("{} Secret {}/{}", differs(attr::kImagePullSecret) ? "Write" : "Rotate",
                      change.planned[attr::kNamespace].AsString(), secret.AsString())};
}

// Leaves out the lines that an entry quotes from an edit in Git, and the cluster's address.
std::string DescribeRepair(std::string_view drift) {
  constexpr std::string_view kEdited = " was changed in Git";
  if (const auto parts = Cut(drift, kEdited))
    drift = drift.substr(0, parts->first.size() + kEdited.size());
  std::string line = "Resolve drift: ";
  if (const auto parts = Cut(drift, " at http")) {
    line += parts->first;
    drift = parts->second.substr(std::min(parts->second.find(' '), parts->second.size()));
  }
  return line.append(drift);
}

}  // namespace

Lines StateChanges(const tf::Schema& schema, const tf::Change& change,
                   const std::set<std::string>& ineffective) {
  Lines lines;
  if (!change.creates()) {
    lines = DescribeSettings(schema, change, ineffective);
    std::ranges::move(DescribeRegistryLogin(change), std::back_inserter(lines));
  }
  DescribeEntries(change, attr::kSecrets, "Secret", lines);
  DescribeEntries(change, attr::kConfigMaps, "ConfigMap", lines);
  for (const std::string& drift : change.prior[attr::kDrift].AsStrings()) {
    // The delivery's own line says what becomes of an open request.
    if (!drift.ends_with(delivery::kIsNotMerged)) lines.push_back(DescribeRepair(drift));
  }
  return lines;
}

}  // namespace flux::provider
