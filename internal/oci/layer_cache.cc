#include "internal/oci/layer_cache.h"

#include <algorithm>

#include "internal/base/cache_files.h"
#include "internal/base/log.h"
#include "internal/base/os/files.h"
#include "internal/oci/digest.h"
#include "internal/oci/layer.h"
#include "internal/oci/limits.h"

namespace flux::oci {
namespace {

constexpr std::string_view kPrefix = "layer-";

Status Verify(const os::OpenFile& file, const Descriptor& layer) {
  if (file.size() != layer.size) {
    return Fail(ErrorCode::kInvalid, "it has {} bytes, and its manifest says {}", file.size(),
                layer.size);
  }
  if (const std::string digest = TRY(DigestOf(file)); digest != layer.digest) {
    return Fail(ErrorCode::kInvalid, "it is corrupt: its bytes have the digest {}", digest);
  }
  return {};
}

}  // namespace

LayerCache::LayerCache(const std::string& cache_directory)
    : directory_(cache_directory.empty() ? "" : cache_directory + "/oci") {}

Result<std::shared_ptr<const FileView>> LayerCache::Get(const Context& context,
                                                        const Descriptor& layer,
                                                        const Download& download) {
  const std::shared_ptr<Slot> slot = SlotFor(layer);
  const CancellableMutex::Guard guard = TRY(slot->mutex.Lock(context));
  if (slot->files) return slot->files;
  if (const std::unique_ptr<os::OpenFile> cached = Load(layer)) {
    slot->files = TRY(UnpackLayer(context, *cached));
    return slot->files;
  }
  const std::unique_ptr<os::OpenFile> file = TRY(download());
  TRY(Verify(*file, layer));
  slot->files = TRY(UnpackLayer(context, *file));
  Store(layer, *file);
  return slot->files;
}

std::shared_ptr<LayerCache::Slot> LayerCache::SlotFor(const Descriptor& layer) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(slots_, layer, &Slot::layer);
  if (found != slots_.end()) {
    slots_.splice(slots_.begin(), slots_, found);
  } else {
    slots_.push_front(std::make_shared<Slot>());
    slots_.front()->layer = layer;
    if (slots_.size() > kMaxUnpackedLayers) slots_.pop_back();
  }
  return slots_.front();
}

std::string LayerCache::PathOf(const Descriptor& layer) const {
  return fmt::format("{}/{}{}", directory_, kPrefix,
                     layer.digest.substr(layer.digest.find(':') + 1));
}

std::unique_ptr<os::OpenFile> LayerCache::Load(const Descriptor& layer) const {
  const std::string path = PathOf(layer);
  if (directory_.empty() || !os::IsWritableOnlyByUser(path)) return nullptr;
  Result<std::unique_ptr<os::OpenFile>> file = os::OpenFile::ForReading(path);
  if (!file || !Verify(**file, layer)) return nullptr;
  MarkCacheFileUsed(path);
  return *std::move(file);
}

void LayerCache::Store(const Descriptor& layer, const os::OpenFile& file) const {
  if (directory_.empty()) return;
  os::CreatePrivateDirectories(directory_);
  if (const Status stored = file.CopyTo(PathOf(layer))) {
    EvictCacheFiles(directory_, kPrefix, kMaxCachedLayers, kMaxCachedBytes);
  } else {
    Log(LogLevel::kDebug, "not caching the layer: {}", stored.error().message);
  }
}

}  // namespace flux::oci
