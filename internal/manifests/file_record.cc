#include "internal/manifests/file_record.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/manifests/paths.h"

namespace flux::manifests {

std::string FileDigest(std::string_view content) {
  return HexEncode(Sha256(ReplaceAll(WithoutBom(content), "\r\n", "\n")));
}

std::string ShortFileDigest(std::string_view content) { return FileDigest(content).substr(0, 32); }

bool IsSameFile(std::string_view path, std::string_view a, std::string_view b) {
  const std::string name = ToLower(path);
  return a == b ||
         ((name.ends_with(".yaml") || name.ends_with(".yml")) && FileDigest(a) == FileDigest(b));
}

RecordedFiles RecordFiles(const FileMap& files) {
  RecordedFiles recorded;
  for (const auto& [path, content] : files) recorded[path] = {FileDigest(content), content};
  return recorded;
}

const RecordedFile* FileRecord::Find(std::string_view path) const {
  const auto found = files.find(path);
  return found == files.end() ? nullptr : &found->second;
}

Result<bool> IsAsRecorded(const FileRecord& record, const std::string& path,
                          std::string_view content) {
  const RecordedFile* recorded = record.Find(path);
  if (recorded == nullptr || recorded->digest != FileDigest(content)) return false;
  // A digest does not show line ends, but the spec has the whole text of each additional file.
  std::string_view name = path;
  ConsumePrefix(name, TRY(PathsOf(record.spec)).directory + "/");
  const FileMap& additional = record.spec.additional_files;
  const auto whole = additional.find(name);
  return whole == additional.end() || IsSameFile(path, whole->second, content);
}

Result<bool> AreAsRecorded(const FileMap& files, const FileRecord& record) {
  const std::string kustomization = TRY(PathsOf(record.spec)).kustomization;
  for (const auto& [path, content] : files) {
    if (!TRY(IsAsRecorded(record, path, content))) return false;
  }
  return std::ranges::all_of(record.files, [&](const auto& file) {
    return files.contains(file.first) || file.first == kustomization;
  });
}

Result<std::set<std::string>> UneditedPaths(const FileRecord& record, const FileView& tip) {
  const FilePaths generated = TRY(PathsOf(record.spec));
  std::set<std::string> paths;
  for (const auto& [path, recorded] : record.files) {
    if (path == generated.components || path == generated.sync ||
        (path == generated.kustomization && record.kustomization_is_foreign)) {
      continue;
    }
    const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
    if (in_git && FileDigest(*in_git) == recorded.digest) paths.insert(path);
  }
  return paths;
}

Result<std::string> DigestFluxFiles(const FileView& files, const FilesSpec& spec) {
  const FilePaths paths = TRY(PathsOf(spec));
  std::string digests;
  for (const std::string& path : {paths.components, paths.sync, paths.kustomization})
    digests += FileDigest(TRY(ReadIfPresent(files, path)).value_or(""));
  return ShortFileDigest(digests);
}

}  // namespace flux::manifests
