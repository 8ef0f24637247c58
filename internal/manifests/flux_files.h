// Rendering all the files that a resource keeps in Git.
//
// While the settings of a file are unchanged, its recorded bytes are kept. A new version of the
// provider alone therefore commits nothing and restarts nothing.
#pragma once

#include <memory>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/kustomize/remote.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/parsed_files.h"
#include "internal/release/source.h"

namespace flux::manifests {

// What rendering reads from outside the repository.
struct BuildInputs {
  std::shared_ptr<release::Source> releases;
  std::shared_ptr<kustomize::RemoteLoader> remote_resources;  // may be null
  std::shared_ptr<ParsedFiles> parsed_releases;               // may be null
};

// While the settings of gotk-components.yaml are those of `previous`, no release is downloaded: the
// file comes from the record, or else from the branch's `tip`. Both may be null.
Result<FileMap> RenderFiles(const Context& context, const BuildInputs& inputs,
                            const FilesSpec& spec, const FileRecord* previous, const FileView* tip);

// Whether RenderFiles() is sure to give the recorded files. This downloads no release.
Result<bool> FilesAreUnchanged(const FilesSpec& spec, const FileRecord& previous);

// Like FilesAreUnchanged(), but ignores gotk-components.yaml. The settings do not decide that file
// when the release is "latest" or is in a local directory.
Result<bool> AllButComponentsAreUnchanged(const FilesSpec& spec, const FileRecord& previous);

}  // namespace flux::manifests
