#include "internal/git/drafts.h"

#include "internal/git/tree_edit.h"

namespace flux::git {

ObjectReader ReaderOf(const Context& context, const std::shared_ptr<Repository>& repository,
                      const std::string& name, const std::string& commit) {
  // Holding the draft keeps its objects readable, even if it is never pushed.
  return [context, commit, name, repository, draft = repository->shared().store.FindDraft(commit)](
             const std::string& id, ObjectType type) {
    auto content = repository->ReadObject(context, commit, id, type);
    if (content) return content;
    // To a FileView's caller, kNotFound would mean that there is no such file.
    if (content.error().code == ErrorCode::kNotFound) content.error().code = ErrorCode::kFailed;
    return While("reading " + name, std::move(content));
  };
}

Result<std::shared_ptr<const Draft>> WriteDraft(const Context& context,
                                                const std::shared_ptr<Repository>& repository,
                                                const std::string& name, const CommitWriter& writer,
                                                const std::string& parent,
                                                std::shared_ptr<const Draft> below,
                                                const Change& change) {
  CommitLinks links;
  if (!parent.empty()) links = {TRY(repository->ReadCommit(context, parent)).tree, {parent}};
  EditedTree edited =
      TRY(EditTree(links.tree, change.files, ReaderOf(context, repository, name, parent)));
  if (edited.new_objects.empty()) return nullptr;
  links.tree = edited.root;
  edited.new_objects.push_back(TRY(writer.Write(links, change.message, context.clock().WallNow())));

  auto draft = std::make_shared<Draft>();
  draft->commit = TRY(ObjectId(edited.new_objects.back()));
  for (Object& object : edited.new_objects) {
    std::string id = TRY(ObjectId(object));
    draft->objects.emplace(std::move(id), std::move(object));
  }
  draft->base = below ? below->base : parent;
  draft->parent = std::move(below);
  repository->shared().store.AddDraft(draft);
  return draft;
}

}  // namespace flux::git
