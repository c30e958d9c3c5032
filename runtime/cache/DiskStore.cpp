#include "runtime/cache/DiskStore.h"

#include "runtime/support/Concurrency.h"
#include "runtime/support/Files.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace tile::rt {
namespace {

using namespace std::chrono_literals;

/// A lock on one byte of a file that all keys share. The kernel drops it when its holder dies, so
/// none goes stale.
class ByteLock : public Lease {
public:
  ByteLock(Descriptor file, off_t offset) : file(std::move(file)), offset(offset) {}
  /// Closing would not be enough: a forked child may hold the descriptor too.
  ~ByteLock() override { set(F_UNLCK); }

  bool set(short type) const {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
    return fcntl(file.get(), F_OFD_SETLK, &range) == 0;
  }

private:
  Descriptor file;
  off_t offset;
};

template <typename Visit>
void forEachFile(const std::string &folder, Visit visit) {
  std::unique_ptr<DIR, int (*)(DIR *)> listing(opendir(folder.c_str()), closedir);
  if (!listing)
    return;
  struct stat status;
  while (const dirent *entry = readdir(listing.get()))
    if (fstatat(dirfd(listing.get()), entry->d_name, &status, 0) == 0)
      visit(std::string_view(entry->d_name), status);
}

/// The file system's own clock ticks too coarsely to order entries.
void markUsed(const std::string &path) {
  timespec times[2];
  clock_gettime(CLOCK_REALTIME, &times[0]);
  times[1] = times[0];
  // Only a file's owner may name a time. Others who can write to it may still say "now".
  if (utimensat(AT_FDCWD, path.c_str(), times, 0) != 0)
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

} // namespace

DiskStore::DiskStore(const std::string &root, uint64_t capacity, Log &log)
    : capacity(capacity), log(log) {
  std::error_code ignored;
  folder = std::filesystem::absolute(root, ignored) / "v1/";
}

std::optional<std::string> DiskStore::peek(const Key &key) {
  std::string path = folder + key.name();
  std::optional<std::string> sealed = readFile(path);
  if (!sealed)
    return std::nullopt;
  std::optional<std::string> value = unseal(key.name(), *sealed);
  if (!value)
    log.warn(path, cat("the cache entry ", path, " is damaged, and will be rebuilt"));
  return value;
}

std::optional<std::string> DiskStore::get(const Key &key) {
  std::optional<std::string> value = peek(key);
  if (value && capacity > 0)
    markUsed(folder + key.name());
  return value;
}

bool DiskStore::createFolder() const {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  errno = error.value();
  return !error;
}

void DiskStore::put(const Key &key, std::string_view value) {
  if (capacity == 0)
    return;
  std::string sealed = seal(key.name(), value);
  std::string path = folder + key.name();
  if (!createFolder() || !replaceFile(path, sealed)) {
    std::string reason = errnoText();
    log.warn(folder, cat("cannot write to the cache ", folder, ": ", reason,
                         ". New code is kept in memory only."));
    return;
  }
  markUsed(path);

  std::lock_guard lock(mutex);
  if (sealed.size() <= allowance) {
    allowance -= sealed.size();
    return;
  }
  // Other processes write unseen, so each takes only a small share of the room between two looks.
  uint64_t share = capacity / 32;
  prune(capacity - share);
  allowance = share;
}

std::unique_ptr<Lease> DiskStore::lease(const Key &key) {
  if (capacity == 0 || !createFolder())
    return nullptr;
  Descriptor file(open((folder + "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file)
    return nullptr;
  auto lock = std::make_unique<ByteLock>(std::move(file), key.digest.low >> 2);
  for (auto deadline = Clock::now() + longestLeaseWait; !lock->set(F_WRLCK);) {
    if ((errno != EAGAIN && errno != EACCES) || Clock::now() > deadline)
      return nullptr;
    std::this_thread::sleep_for(5ms);
  }
  return lock;
}

std::vector<DiskStore::File> DiskStore::list() const {
  std::vector<File> files;
  forEachFile(folder, [&](std::string_view name, const struct stat &status) {
    if (std::optional<Key> key = Key::fromName(name))
      files.push_back({*key, static_cast<uint64_t>(status.st_size),
                       status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
  });
  std::ranges::sort(files, {}, &File::usedAt);
  return files;
}

void DiskStore::removeAbandonedWrites() const {
  time_t longAgo = time(nullptr) - 600;
  forEachFile(folder, [&](std::string_view name, const struct stat &status) {
    if (name.ends_with(".partial") && status.st_mtim.tv_sec < longAgo)
      unlink(cat(folder, name).c_str());
  });
}

uint64_t DiskStore::prune(uint64_t bytes) {
  removeAbandonedWrites();
  std::vector<File> files = list();
  uint64_t total = 0;
  for (const File &file : files)
    total += file.bytes;
  for (const File &file : files) {
    if (total <= bytes && file.bytes > 0)
      break;
    if (unlink((folder + file.key.name()).c_str()) == 0 || errno == ENOENT)
      total -= file.bytes;
  }
  return total;
}

} // namespace tile::rt
