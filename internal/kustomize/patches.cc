#include <utility>

#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/kustomize/builtins.h"
#include "internal/kustomize/json_patch.h"
#include "internal/kustomize/selector.h"
#include "internal/kustomize/strategic_merge.h"

namespace flux::kustomize {
namespace {

// The objects that the step's `target` selects. Warns if there are none.
Result<std::vector<Resource*>> SelectTargets(const Step& step, Session& session,
                                             Workspace& workspace) {
  const Node& target = step.config["target"];
  const Selector selector = TRY(While("target", Selector::Parse(target)));
  std::vector<Resource*> selected = workspace.Candidates(selector.name_prefix());
  std::erase_if(selected, [&](const Resource* resource) { return !selector.Selects(*resource); });
  if (selected.empty()) {
    session.warnings.push_back(
        fmt::format("{}: no object matches the target {}", step.label, document::ToJson(target)));
  }
  return selected;
}

// The one object that a patch without a target names.
Result<Resource*> FindNamedTarget(const Resource& patch, Workspace& workspace) {
  const ResourceId id = patch.Id();
  const std::vector<Resource*> found = workspace.FindByAnyId(id);
  if (found.size() == 1) return found[0];
  std::string hint;
  for (const Resource* resource : workspace.Candidates(id.name)) {
    if (!found.empty() || !resource->WasEverNamed(id.name) ||
        resource->Id().gvk.kind != id.gvk.kind)
      continue;
    hint = fmt::format("; there is {} {}", resource->object["apiVersion"].text(),
                       resource->Id().ToString());
  }
  return Fail(ErrorCode::kInvalid, "{}: {} matches {} {}{}", patch.location,
              found.empty() ? "no object" : "more than one object",
              patch.object["apiVersion"].text(), id.ToString(), hint);
}

// Sets a field that the merge may have changed or removed.
void Restore(Node& parent, std::string_view key, const std::string& text) {
  Node value = Inferred(text);
  if (Node* field = parent.Find(key)) return Assign(*field, std::move(value));
  QuoteIfAmbiguous(value);
  parent.Ensure(key) = std::move(value);
}

Status MergeInto(Resource& target, Node patch, const Node& options, Budget& budget) {
  TRY(budget.Spend(patch));
  const ResourceId before = target.Id();
  const bool rename = options["allowNameChange"].AsBool();
  const bool change_kind = options["allowKindChange"].AsBool();
  if (rename || change_kind) target.RememberId();

  // A patch that drops the annotations drops the history too, since that is where kustomize has it.
  const std::string marker = fmt::format("{}history", kInternalPrefix);
  const bool remembers = !target.history.empty();
  if (remembers) target.object.Ensure({"metadata", "annotations", marker}) = "kept";
  TRY(StrategicMerge(target, std::move(patch)));
  if (target.object.is_null()) return {};
  if (!change_kind) Restore(target.object, "kind", before.gvk.kind);
  Node& metadata = target.object.Ensure("metadata");
  if (Node* annotations = metadata.Find("annotations");
      annotations == nullptr || !annotations->Erase(marker)) {
    target.history = {};
  }
  if (!rename) Restore(metadata, "name", before.name);
  if (before.ns.empty()) {
    metadata.Erase("namespace");
  } else {
    Restore(metadata, "namespace", before.ns);
  }
  target.shared.Spread(target.object);
  return {};
}

// As MergeInto for each, but the patch need not have their apiVersion, and all its labels and
// annotations count as strings, null included.
Status MergeIntoEach(const std::vector<Resource*>& targets, Resource patch, const Node& options,
                     Budget& budget, Workspace& workspace) {
  for (const std::string_view field : {"labels", "annotations"})
    patch.SetMetadata(field, patch.Metadata(field));
  for (Resource* target : targets) {
    patch.object.Ensure("apiVersion") = target->object["apiVersion"].text();
    if (target->object["apiVersion"].text().empty()) patch.object.Erase("apiVersion");
    TRY(While(patch.location, target->Blame(MergeInto(*target, patch.object, options, budget))));
  }
  return options.is_null() ? Status() : CheckDistinct(workspace.All());
}

Status ApplyOperations(Resource& target, const Node& operations, std::string_view file,
                       Budget& budget) {
  TRY(Settle(target.object));
  for (size_t i = 0; i < operations.items().size(); ++i) {
    const Node& operation = operations.items()[i];
    if (Status done = ApplyOperation(target.object, operation, budget); !done) {
      const std::string place =
          operation.line() > 0 ? Locate(file, operation) : fmt::format("operation {}", i + 1);
      return While(
          fmt::format("{}: {} {}", place, operation["op"].text(), operation["path"].text()),
          std::move(done));
    }
  }
  Unsettle(target.object);
  target.SetMetadata("annotations", target.Metadata("annotations"));
  return {};
}

// The text at the step's `path`, or under `key`.
Result<Source> ReadPatch(const Step& step, std::string_view key, const Directory& directory) {
  const std::string& path = step.config["path"].text();
  if (path.empty() == Trim(step.config[key].text()).empty()) {
    return Fail(ErrorCode::kInvalid, "give exactly one of patch and path");
  }
  return path.empty() ? Source::Inline(step.file, step.config[key]) : directory.Read(path);
}

Status ApplyMergePatches(const Step& step, Resources patches, Session& session,
                         Workspace& workspace) {
  const Node& options = step.config["options"];
  if (!step.config["target"].is_null() && !patches.empty()) {
    if (patches.size() > 1)
      return Fail(ErrorCode::kInvalid, "a patch with a target must be a single document");
    return MergeIntoEach(TRY(SelectTargets(step, session, workspace)), std::move(patches[0]),
                         options, session.budget, workspace);
  }
  for (Resource& patch : patches) {
    Resource& target = *TRY(FindNamedTarget(patch, workspace));
    TRY(While(patch.location,
              target.Blame(MergeInto(target, std::move(patch.object), options, session.budget))));
  }
  return {};
}

}  // namespace

Status ApplyPatch(const Step& step, const Directory& directory, Workspace& workspace) {
  Session& session = directory.session();
  Source source = TRY(ReadPatch(step, "patch", directory));
  if (step.config["path"].text().empty()) source.text = std::string(Trim(source.text));
  Result<Resources> patches = ReadObjects(source, session.budget);
  if (patches) return ApplyMergePatches(step, *std::move(patches), session, workspace);

  const Result<Node> operations = ReadJsonPatch(source);
  if (!operations) {
    const bool meant_as_list = ReadSettings(source).value_or(Node()).is_list();
    return std::unexpected(meant_as_list ? operations.error() : patches.error());
  }
  if (operations->is_null()) return {};
  if (step.config["target"].is_null())
    return Fail(ErrorCode::kInvalid, "a JSON patch needs a target");
  for (Resource* target : TRY(SelectTargets(step, session, workspace))) {
    target->RememberId();
    TRY(target->Blame(ApplyOperations(*target, *operations, source.name, session.budget)));
  }
  return {};
}

Status ApplyJsonPatch(const Step& step, const Directory& directory, Workspace& workspace) {
  if (step.config["target"]["name"].text().empty())
    return Fail(ErrorCode::kInvalid, "the target needs a name");
  const Source source = TRY(ReadPatch(step, "jsonOp", directory));
  const Node operations = TRY(ReadJsonPatch(source));
  if (IsEmpty(operations)) return Fail(ErrorCode::kInvalid, "the patch is empty");
  for (Resource* target : TRY(SelectTargets(step, directory.session(), workspace))) {
    TRY(target->Blame(
        ApplyOperations(*target, operations, source.name, directory.session().budget)));
  }
  return {};
}

Status ApplyStrategicMergePatches(const Step& step, const Directory& directory,
                                  Workspace& workspace) {
  Budget& budget = directory.session().budget;
  std::vector<Node> entries = step.config["paths"].items();
  entries.push_back(step.config["patches"]);
  bool patched = false;
  for (const Node& entry : entries) {
    // An entry is a patch, or failing that the path of one.
    Result<Resources> patches = ReadObjects(Source::Inline(step.file, entry), budget);
    if (!patches && !entry.text().contains('\n'))
      patches = ReadObjects(TRY(directory.Read(entry.text())), budget);
    for (Resource& patch : TRY(std::move(patches))) {
      Resource* target = TRY(FindNamedTarget(patch, workspace));
      TRY(MergeIntoEach({target}, std::move(patch), Node(), budget, workspace));
      patched = true;
    }
  }
  if (!patched) return Fail(ErrorCode::kInvalid, "the patches are empty");
  return {};
}

}  // namespace flux::kustomize
