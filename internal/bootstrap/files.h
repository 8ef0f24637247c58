// The files that a bootstrap keeps in Git.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"
#include "internal/manifests/render.h"

namespace flux::bootstrap {

// The SHA-256 in hex, taken without a BOM or CRLF, so that a file re-saved on Windows is unchanged.
std::string FileDigest(std::string_view content);
RecordedFiles RecordFiles(const FileMap& files);

Result<manifests::FilePaths> PathsOf(const FilesSpec& spec);
// The override as it is committed, or else the default.
std::string KustomizationText(const FilesSpec& spec);
// Whether `name` can be a key of FilesSpec::additional_files.
Status CheckAdditionalFileName(std::string_view name);

// The files that the bootstrap owns. While the inputs of gotk-components.yaml are those of
// `previous`, its bytes are kept, with no download: they come from the record, or else from `tip`.
// Both may be null.
Result<FileMap> RenderFiles(const Context& context, const Sources& sources, const FilesSpec& spec,
                            const Record* previous, const FileView* tip);

// Whether RenderFiles() is sure to give the recorded files. Renders no components.
Result<bool> FilesAreUnchanged(const FilesSpec& spec, const Record& previous);

// What must change in `tip` for it to hold `files`, and none that only `previous` owned.
Result<FileChanges> ChangesTo(const FileView& tip, const FileMap& files, const FilesSpec& spec,
                              const Record* previous);

// Nothing if there is no such file.
Result<std::optional<std::string>> ReadIfPresent(const FileView& files, std::string_view path);

}  // namespace flux::bootstrap
