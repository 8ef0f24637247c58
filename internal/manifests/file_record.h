// What the last successful apply left in Git, and comparisons of files with that record.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "internal/base/file_view.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/options.h"

namespace flux::manifests {

// The SHA-256 in hex, taken without a BOM or CRLF, so that a file re-saved on Windows is unchanged.
std::string FileDigest(std::string_view content);

// A prefix of FileDigest() that fits in a Kubernetes label.
std::string ShortFileDigest(std::string_view content);

// Whether two texts of the file at `path` mean the same. Only YAML may differ in its line ends or
// its BOM, since those matter in a script and in a file that a generator reads.
bool IsSameFile(std::string_view path, std::string_view a, std::string_view b);

struct RecordedFile {
  std::string digest;                  // see FileDigest()
  std::optional<std::string> content;  // absent if the state holds only digests
};

// By path in the repository.
using RecordedFiles = std::map<std::string, RecordedFile, std::less<>>;

RecordedFiles RecordFiles(const FileMap& files);

struct FileRecord {
  // The settings that rendered the files, but with the provider's present URL and branch.
  FilesSpec spec;
  RecordedFiles files;
  // The URL and branch that were last applied. Both are empty if the state does not say.
  std::string url;
  std::string branch;
  // kustomization.yaml was in Git before the resource existed.
  bool kustomization_is_foreign = false;

  bool IsAt(const SyncOptions& sync) const { return url == sync.url && branch == sync.branch; }
  // Null if the record has no such file.
  const RecordedFile* Find(std::string_view path) const;
};

// Whether `content` is what the record has at `path`.
Result<bool> IsAsRecorded(const FileRecord& record, const std::string& path,
                          std::string_view content);

// Whether `files` are exactly the record's, apart from a kustomization.yaml that the user has taken
// over.
Result<bool> AreAsRecorded(const FileMap& files, const FileRecord& record);

// The recorded paths whose files `tip` holds just as the provider wrote them. The generated files
// are never among them, since an import records whatever Git has there.
Result<std::set<std::string>> UneditedPaths(const FileRecord& record, const FileView& tip);

// One short digest of the two generated files and kustomization.yaml, as `files` has them.
Result<std::string> DigestFluxFiles(const FileView& files, const FilesSpec& spec);

template <typename Files>
std::set<std::string> PathsIn(const Files& files) {
  std::set<std::string> paths;
  for (const auto& [path, file] : files) paths.insert(path);
  return paths;
}

}  // namespace flux::manifests
