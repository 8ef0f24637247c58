#include "internal/kustomize/layer.h"

#include <functional>
#include <iterator>
#include <utility>

#include "internal/kustomize/step.h"

namespace flux::kustomize {
namespace {

void Append(Resources& resources, Resources more) {
  resources.insert(resources.end(), std::make_move_iterator(more.begin()),
                   std::make_move_iterator(more.end()));
}

Result<Resources> ReadFile(const Directory& directory, std::string_view reference) {
  Resources resources =
      TRY(ReadObjects(TRY(directory.Read(reference)), directory.session().budget));
  if (directory.session().records_origins) {
    const std::string origin = directory.origin().Follow(reference).OfObject();
    for (Resource& resource : resources) SetOrigin(resource, origin);
  }
  return resources;
}

Status AddDirectory(const Directory& from, std::string_view reference, bool component,
                    Accumulation& into) {
  const Directory directory = TRY(from.Enter(reference));
  const Layer layer = TRY(Layer::Load(directory));
  if ((layer.kustomization["kind"].text() == "Component") != component) {
    return Fail(ErrorCode::kInvalid, "{} is {}a Component, so it belongs under {}", layer.file,
                component ? "not " : "", component ? "resources" : "components");
  }
  if (component) return layer.ApplyTo(into);
  Accumulation base;
  TRY(layer.ApplyTo(base));
  Append(into.resources, std::move(base.resources));
  TRY(MergeInto(into.config, base.config));
  return MergeVars(into.vars, base.vars);
}

// An HTTP(S) URL may be a file or a Git base.
Status AddUrl(const Directory& from, std::string_view url, Accumulation& into) {
  Result<Resources> file = ReadFile(from, url);
  if (file) {
    Append(into.resources, *std::move(file));
    return {};
  }
  const std::string shown = ShowReference(url);
  const bool named_as_file =
      shown.ends_with(".yaml") || shown.ends_with(".yml") || shown.ends_with(".json");
  if (IsContextEnd(file.error()) || !ParseGitBase(url)) return std::unexpected(file.error());
  Status base = AddDirectory(from, url, false, into);
  return base || !named_as_file ? base : std::unexpected(file.error());
}

Status AddResource(const Directory& from, std::string_view reference, Accumulation& into) {
  if (IsHttpUrl(reference)) return AddUrl(from, reference, into);
  if (from.Stat(reference) != FileView::Kind::kFile)
    return AddDirectory(from, reference, false, into);
  Append(into.resources, TRY(ReadFile(from, reference)));
  return {};
}

// Calls `add` on each item of a list of references. Errors say which one led to them.
Status ForEachEntry(const Layer& layer, std::string_view field,
                    const std::function<Status(const Node&)>& add) {
  const std::vector<Node>& entries = layer.kustomization[field].items();
  for (size_t i = 0; i < entries.size(); ++i) {
    if (Status done = add(entries[i]); !done) {
      return While(fmt::format("{}: {}[{}]", Locate(layer.file, entries[i]), field, i),
                   std::move(done));
    }
  }
  return {};
}

Status AddConfigurations(const Layer& layer, Accumulation& into) {
  if (IsEmpty(layer.kustomization["configurations"])) {
    return While(layer.file, MergeInto(into.config, DefaultFieldConfig()));
  }
  FieldConfig custom;
  TRY(ForEachEntry(layer, "configurations", [&](const Node& entry) -> Status {
    return custom.Merge(TRY(ReadFieldConfig(TRY(layer.directory.Read(entry.text())))));
  }));
  const std::string label =
      Locate(layer.file, layer.kustomization["configurations"]) + ": configurations";
  auto config = std::make_shared<FieldConfig>(*DefaultFieldConfig());
  TRY(While(label, config->Merge(custom)));
  return While(label, MergeInto(into.config, config));
}

// Adds the steps that `generators` or `transformers` configure: the inline ones first.
Status AddConfiguredSteps(const Layer& layer, std::string_view field, std::string_view role,
                          std::vector<Step>& steps) {
  const Directory& directory = layer.directory;
  Resources configs;
  Accumulation from_files;
  TRY(ForEachEntry(layer, field, [&](const Node& entry) -> Status {
    Result<Resources> written =
        ReadObjects(Source::Inline(layer.file, entry), directory.session().budget);
    if (!written && !entry.text().contains('\n'))
      return AddResource(directory, entry.text(), from_files);
    for (Resource& config : TRY(std::move(written))) {
      if (directory.session().records_origins)
        SetOrigin(config, directory.origin().Follow(layer.name).OfObject());
      configs.push_back(std::move(config));
    }
    return {};
  }));
  Append(configs, std::move(from_files.resources));
  TRY(While(Locate(layer.file, layer.kustomization[field]), CheckDistinct(configs)));
  for (Resource& config : configs) steps.push_back(TRY(ConfiguredStep(std::move(config), role)));
  return {};
}

}  // namespace

Result<Layer> Layer::Load(const Directory& directory) {
  std::string name = TRY(directory.KustomizationFile());
  Source source = TRY(directory.Read(name));
  Node kustomization = TRY(ParseKustomization(source.text, source.name));
  return Layer{directory, std::move(name), std::move(source.name), std::move(kustomization)};
}

Status Layer::ApplyTo(Accumulation& accumulation) const {
  Resources& resources = accumulation.resources;
  for (const std::string_view field : {"resources", "bases"}) {
    TRY(ForEachEntry(*this, field, [&](const Node& entry) {
      return AddResource(directory, entry.text(), accumulation);
    }));
  }
  TRY(While(Locate(file, kustomization["resources"]), CheckDistinct(resources)));
  TRY(AddConfigurations(*this, accumulation));

  std::vector<Step> steps = GeneratorSteps(kustomization, name, file, directory);
  TRY(AddConfiguredSteps(*this, "generators", "Generator", steps));
  TRY(RunSteps(steps, directory, resources));

  TRY(ForEachEntry(*this, "components", [&](const Node& entry) {
    return AddDirectory(directory, entry.text(), true, accumulation);
  }));

  steps = TRY(TransformerSteps(kustomization, name, file, directory, *accumulation.config));
  TRY(AddConfiguredSteps(*this, "transformers", "Transformer", steps));
  TRY(RunSteps(steps, directory, resources));
  return DeclareVars(kustomization["vars"], file, resources, accumulation.vars);
}

}  // namespace flux::kustomize
