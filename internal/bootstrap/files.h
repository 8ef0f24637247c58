// The files that a bootstrap keeps in Git.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"
#include "internal/manifests/render.h"

namespace flux::bootstrap {

// The SHA-256 in hex, taken without a BOM or CRLF, so that a file re-saved on Windows is unchanged.
std::string FileDigest(std::string_view content);
// Whether two texts of the file at `path` mean the same. Only YAML may differ in its line ends or
// its BOM: a script's matter, and so do those of a file that a generator reads.
bool IsSameFile(std::string_view path, std::string_view a, std::string_view b);

// Whether `content` is what the record has at `path`.
Result<bool> IsAsRecorded(const Record& record, const std::string& path, std::string_view content);
// Whether `files` are the record's, apart from a kustomization.yaml that Git has come to own.
Result<bool> AreAsRecorded(const FileMap& files, const Record& record);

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

// The same, but for gotk-components.yaml, which the settings do not decide when the release is
// "latest" or is in a local directory.
Result<bool> AllButComponentsAreUnchanged(const FilesSpec& spec, const Record& previous);

// What must change in `tip` for it to hold `files`.
Result<FileChanges> ChangesTo(const FileView& tip, const FileMap& files);
// What must change in `tip` for it to hold none of the record's files. A kustomization.yaml that we
// did not write stays.
Result<FileChanges> RemovalsOf(const Record& record, const FileView& tip);

// The paths of the record's files that `tip` holds just as we wrote them. The generated files are
// not among them, since an import records whatever Git has.
Result<std::set<std::string>> UneditedPaths(const Record& record, const FileView& tip);

template <typename Files>
std::set<std::string> PathsIn(const Files& files) {
  std::set<std::string> paths;
  for (const auto& [path, file] : files) paths.insert(path);
  return paths;
}

}  // namespace flux::bootstrap
