// What hits, what misses, and what a damaged or unwritable cache costs.
#include "tests/unit/runtime/Harness.h"

#include <csignal>
#include <fstream>
#include <linux/capability.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/syscall.h>

namespace tile::test {
namespace {

/// While one lives, the thread obeys file permissions even as root.
class BoundByPermissions {
public:
  BoundByPermissions() {
    syscall(SYS_capget, &header, usual.data());
    auto none = usual;
    none[0].effective = 0;
    syscall(SYS_capset, &header, none.data());
  }
  ~BoundByPermissions() { syscall(SYS_capset, &header, usual.data()); }

private:
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> usual{};
};

class Cache : public GpuTest {
protected:
  void increment(const Kernel &kernel, int32_t by = 1) {
    Buffer x(300, 1);
    ASSERT_THAT(kernel.launch({x}), Succeeds());
    EXPECT_THAT(x.read(), Each(1 + by));
  }

  /// Runs `x += 1` as a new process would, untuned.
  void restart(const tile_context_options &given, int compiles, int warnings) {
    Session session(given);
    increment(session.kernel(incrementSource));
    EXPECT_EQ(session["compiles"], compiles);
    EXPECT_THAT(session.warnings, SizeIs(warnings));
  }

  tile_context_options untuned = options(TILE_POLICY_NO_TUNE);
};

TEST_F(Cache, RestartNeedsNoCompileNoTrialAndNoCompiler) {
  Buffer x(300, 1);
  favour("7000256");
  std::string winner = Session(options()).kernel(incrementSource).config({x});
  EXPECT_THAT(winner, HasSubstr("B=256"));

  favour("7000512");
  Session second(options());
  EXPECT_EQ(second.kernel(incrementSource).config({x}), winner);
  for (const char *counter : {"parses", "compiles", "searches", "trials"})
    EXPECT_EQ(second[counter], 0) << counter;
}

TEST_F(Cache, AnotherTypeBucketLayoutOrArchitectureMisses) {
  Session session(options());
  Kernel kernel = session.kernel(incrementSource);
  Buffer x(1200, 1);
  auto searchesAfter = [&](tile_arg arg) {
    EXPECT_THAT(kernel.launch({arg}), Succeeds());
    return session["searches"];
  };
  EXPECT_EQ(searchesAfter(x.view({260})), 1);
  EXPECT_EQ(searchesAfter(x.view({512})), 1);
  uint64_t compiles = session["compiles"];
  EXPECT_EQ(searchesAfter(x.view({516})), 2);
  EXPECT_EQ(session["compiles"], compiles) << "a bucket changes the winner, but no code";
  EXPECT_EQ(searchesAfter(x.view({512}, {2})), 3);
  x.dtype = TILE_U32;
  EXPECT_EQ(searchesAfter(x.view({512})), 4);

  compiles = session["compiles"];
  setVariable("TILE_FAKE_ARCH", "80");
  newCudaContext();
  Buffer other(512, 1);
  EXPECT_EQ(searchesAfter(other), 5);
  EXPECT_GT(session["compiles"], compiles);
  for (const char *cause : {"miss_first", "miss_shape", "miss_layout", "miss_type", "miss_device"})
    EXPECT_EQ(session[cause], 1) << cause;
  EXPECT_THAT(session.infos, Contains(HasSubstr("missed, for a change in the bucket of N")));
}

TEST_F(Cache, KeyFollowsTheTextOfImportsAndNotPathsOrTimes) {
  fs::path helper = write("a/helper.tile", "fn step(v) { return v + 1 }");
  write("a/main.tile", "import \"helper.tile\"\n"
                       "kernel k(inout x: i32[N]) require N > 1 grid n in tiles(N, 128) {\n"
                       "  x[n] = step(x[n])\n}");
  auto compilesOf = [&](const std::string &path, int32_t by) {
    Session session(untuned);
    increment(session.load(folder / path), by);
    return session["compiles"];
  };
  EXPECT_EQ(compilesOf("a/main.tile", 1), 1);

  fs::file_time_type time = fs::last_write_time(helper);
  write("a/helper.tile", "fn step(v) { return v + 2 }");
  fs::last_write_time(helper, time);
  EXPECT_EQ(compilesOf("a/main.tile", 2), 1);

  fs::last_write_time(helper, time + std::chrono::hours(1));
  fs::rename(folder / "a", folder / "b");
  EXPECT_EQ(compilesOf("b/main.tile", 2), 0);
  Buffer one(1, 0);
  EXPECT_THAT(Session(untuned).load(folder / "b/main.tile").launch({one}),
              Fails(TILE_ERROR_ARGUMENT, "b/main.tile:2:"));
}

TEST_F(Cache, TornEntryIsRebuiltWithOneWarning) {
  restart(untuned, 1, 0);
  fs::path entry = entries("code").at(0);
  auto flipByte = [&] {
    std::fstream file(entry, std::ios::in | std::ios::out | std::ios::binary);
    file.seekg(-100, std::ios::end);
    char byte = static_cast<char>(file.peek() ^ 1);
    file.seekp(-100, std::ios::end).put(byte);
  };
  const std::function<void()> damages[] = {
      [&] { fs::resize_file(entry, 0); }, [&] { fs::resize_file(entry, fs::file_size(entry) / 2); },
      flipByte,
      [&] { fs::copy(entries("signature").at(0), entry, fs::copy_options::overwrite_existing); }};
  for (const auto &damage : damages) {
    damage();
    restart(untuned, 1, 1);
    restart(untuned, 0, 0);
  }
}

TEST_F(Cache, WithNoHomeItWorksFromMemory) {
  for (const char *name : {"HOME", "XDG_CACHE_HOME", "TILE_CACHE_DIR"})
    setVariable(name, nullptr);
  untuned.cache_dir = nullptr;
  Session session(untuned);
  Kernel kernel = session.kernel(incrementSource);
  increment(kernel);
  increment(kernel.with({"B=128"}));
  EXPECT_EQ(session["compiles"], 1);
  EXPECT_THAT(session.warnings, ElementsAre(HasSubstr("HOME")));
}

// Permissions do not stop root, but a file in the folder's way does.
TEST_F(Cache, UnwritableFolderCostsOneWarning) {
  write("cache", "");
  restart(untuned, 1, 1);
}

TEST_F(Cache, FullDiskCostsOneWarningAndLeavesNoPartOfAFile) {
  rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  rlimit tight{64, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  Session session(untuned);
  Buffer x(300, 1);
  setrlimit(RLIMIT_FSIZE, &tight);
  Result result = session.kernel(incrementSource).launch({x});
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(x.read(), Each(2));
  EXPECT_THAT(session.warnings, ElementsAre(HasSubstr("cannot write to the cache")));
  EXPECT_THAT(entries("code"), IsEmpty());
}

TEST_F(Cache, FilledReadOnlyFolderGivesNoCompileAndIsLeftAlone) {
  restart(untuned, 1, 0);
  fs::file_time_type time = fs::last_write_time(entries("code").at(0));
  untuned.read_only_cache_dirs = cache.c_str();
  untuned.cache_dir = "";
  restart(untuned, 0, 0);
  EXPECT_EQ(fs::last_write_time(entries("code").at(0)), time);
}

TEST_F(Cache, FilledCacheThatCannotBeWrittenGivesNoCompile) {
  restart(untuned, 1, 0);
  auto permit = [&](fs::perms perms, fs::perm_options how) {
    for (const fs::path &path : {entries("code").at(0).parent_path(), fs::path(cache)})
      fs::permissions(path, perms, how);
  };
  permit(fs::perms::owner_write, fs::perm_options::remove);
  {
    BoundByPermissions bound;
    EXPECT_FALSE(std::ofstream(fs::path(cache) / "probe"));
    restart(untuned, 0, 0);
  }
  permit(fs::perms::owner_write, fs::perm_options::add);
}

TEST_F(Cache, StaysUnderItsCapAndKeepsWhatWasUsedLast) {
  constexpr const char *source = "kernel k(inout x: i32[N], const by: i32) grid n in tiles(N, 512) "
                                 "{ x[n] += by }";
  untuned.cache_bytes = 256 << 10;
  Buffer x(8, 0);
  auto compilesOf = [&](int by) {
    Session session(untuned);
    EXPECT_THAT(session.kernel(source).launch({x, tile_arg_int(by)}), Succeeds());
    return session["compiles"];
  };
  for (int by = 0; by < 200; ++by) {
    compilesOf(by);
    ASSERT_EQ(compilesOf(0), 0);
    uint64_t total = 0;
    for (const fs::path &path : entries(""))
      total += fs::file_size(path);
    ASSERT_LE(total, untuned.cache_bytes);
  }
  EXPECT_EQ(compilesOf(199), 0);
  EXPECT_EQ(compilesOf(1), 1);
}

// Listing the folder, or opening more of its files, is all that could make a hit cost more.
TEST_F(Cache, HitOpensTheSameFilesAmongTenThousandEntriesAsAmongTen) {
  restart(untuned, 1, 0);
  fs::path entry = entries("code").at(0);
  int count = 0;
  auto openedByAHit = [&](int others) {
    for (std::string name = entry; count < others; ++count)
      std::ofstream(name.replace(name.size() - 8, 8, std::to_string(10'000'000 + count))) << "x";
    int watcher = inotify_init1(IN_NONBLOCK);
    inotify_add_watch(watcher, entry.parent_path().c_str(), IN_OPEN);
    restart(untuned, 0, 0);
    alignas(inotify_event) char events[4096];
    ssize_t size = read(watcher, events, sizeof events);
    close(watcher);
    std::vector<std::string> names;
    for (ssize_t at = 0; at < size;) {
      const auto *event = reinterpret_cast<inotify_event *>(events + at);
      names.emplace_back(event->len ? event->name : "the folder itself");
      at += sizeof *event + event->len;
    }
    return names;
  };
  std::vector<std::string> amongTen = openedByAHit(10);
  EXPECT_THAT(amongTen, ElementsAre(entries("signature").at(0).filename(), entry.filename()));
  EXPECT_EQ(openedByAHit(10'000), amongTen);
}

TEST_F(Cache, PolicyThatNeverCompilesNamesTheMiss) {
  Buffer x(300, 1);
  Session(options()).kernel(incrementSource).config({x});
  Session session(options(TILE_POLICY_CACHED));
  Kernel kernel = session.kernel(incrementSource);
  EXPECT_THAT(kernel.launch({x}), Succeeds());
  EXPECT_THAT(kernel.launch({x.view({20})}), Succeeds()) << "a new bucket takes the default";
  x.dtype = TILE_U32;
  EXPECT_THAT(kernel.launch({x}), Fails(TILE_ERROR_NOT_CACHED, "increment (B=128) for sm_90a"));
  EXPECT_EQ(session["compiles"] + session["trials"], 0);
}

TEST_F(Cache, MissingCompilerIsNamed) {
  setVariable("TILE_COMPILER_LIBRARY", (folder / "nothing.so").c_str());
  Session session(untuned);
  tile_module *module = nullptr;
  EXPECT_THAT(resultOf(tile_module_load(session.context, "matmul.tile", &module)),
              Fails(TILE_ERROR_COMPILER, "nothing.so"));
}

} // namespace
} // namespace tile::test
