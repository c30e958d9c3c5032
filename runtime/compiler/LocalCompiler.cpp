#include "runtime/compiler/LocalCompiler.h"

#include "runtime/support/Digest.h"
#include "runtime/support/Error.h"
#include "runtime/support/Files.h"
#include "runtime/support/Installation.h"

#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <filesystem>
#include <map>
#include <mutex>
#include <sys/stat.h>
#include <unistd.h>

namespace tile::rt {
namespace {

template <typename T>
bool readAt(const Descriptor &file, uint64_t offset, T &value) {
  return pread(file.get(), &value, sizeof value, offset) == sizeof value;
}

/// The linker's hash of the whole library. Unlike a time, it survives a copy and a strip.
std::optional<std::string> buildId(const Descriptor &file) {
  Elf64_Ehdr header;
  if (!readAt(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return std::nullopt;
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    if (!readAt(file, header.e_phoff + i * sizeof segment, segment) || segment.p_type != PT_NOTE)
      continue;
    auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
    Elf64_Nhdr note;
    for (uint64_t at = segment.p_offset;
         at < segment.p_offset + segment.p_filesz && readAt(file, at, note);
         at += padded(note.n_descsz)) {
      at += sizeof note + padded(note.n_namesz);
      std::string id(std::min(note.n_descsz, 64U), '\0');
      if (note.n_type == NT_GNU_BUILD_ID && pread(file.get(), id.data(), id.size(), at) > 0)
        return id;
    }
  }
  return std::nullopt;
}

std::string identityOnDisk(const std::string &path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status;
  if (!file || fstat(file.get(), &status) != 0)
    return std::string(LocalCompiler::missing);
  std::string stamp = cat(status.st_size, ' ', status.st_mtim.tv_sec, ' ', status.st_mtim.tv_nsec);
  return digestOf({buildId(file).value_or(stamp)}).hex();
}

/// What the process knows of one path. A library is never unloaded, so this holds for all contexts.
struct Library {
  std::string identity;
  decltype(&tile_compiler_call) call = nullptr;
};

std::mutex mutex;

Library &libraryAt(const std::string &path) {
  static auto *libraries = new std::map<std::string, Library>;
  Library &library = (*libraries)[path];
  if (library.identity.empty())
    library.identity = identityOnDisk(path);
  return library;
}

decltype(&tile_compiler_call) load(const std::string &path) {
  std::lock_guard lock(mutex);
  Library &library = libraryAt(path);
  if (library.call)
    return library.call;
  // A new build would file its code under the old build's keys.
  if (identityOnDisk(path) != library.identity)
    fail(TILE_ERROR_COMPILER, "the compiler ", path, " has changed since this process started");
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *symbol = handle ? dlsym(handle, "tile_compiler_call") : nullptr;
  if (!symbol)
    fail(TILE_ERROR_COMPILER, "the compiler is needed, and cannot be loaded: ", dlerror());
  return library.call = reinterpret_cast<decltype(library.call)>(symbol);
}

/// Absolute, so that the loader does not search for it and find another.
std::string pathOf(std::string library) {
  if (library.empty())
    library = environment("TILE_COMPILER_LIBRARY");
  return library.empty() ? libraryFolder() + "libtile-compiler.so"
                         : std::filesystem::absolute(library).string();
}

} // namespace

LocalCompiler::LocalCompiler(const std::string &library) : path(pathOf(library)) {}

std::string LocalCompiler::identity() {
  std::lock_guard lock(mutex);
  return libraryAt(path).identity;
}

std::string LocalCompiler::exchange(const std::string &request) const {
  std::string reply;
  auto keep = [](void *user, const char *text, size_t size) {
    static_cast<std::string *>(user)->assign(text, size);
  };
  load(path)(request.data(), request.size(), keep, &reply);
  return reply;
}

} // namespace tile::rt
