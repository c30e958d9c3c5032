// tilec build: all that some launches look up, in one file.
#include "runtime/cache/DiskStore.h"
#include "runtime/cuda/Assembler.h"
#include "runtime/launch/Offline.h"
#include "tools/tilec/Output.h"
#include "tools/tilec/Sweep.h"

#include <algorithm>
#include <iostream>
#include <numeric>

namespace tile::cli {
namespace {

/// A run-time extent reaches a key only through its bucket and through the alignment that it gives
/// a stride. One value of each such kind stands for all.
std::vector<int64_t> representatives(const Range &range) {
  std::vector<int64_t> values;
  std::set<std::pair<int, int>> kinds;
  int64_t step = range.step.value_or(1);
  for (int64_t start = range.first; start <= range.last;) {
    int64_t bucketEnd = start == 0 ? 0 : std::bit_ceil(static_cast<uint64_t>(start));
    // Alignments repeat every 16 steps. The bucket's end stands for those that tiles divide.
    int64_t steps = (std::min(bucketEnd, range.last) - start) / step;
    for (int64_t i = 0; i <= steps; i = i < 16 ? i + 1 : std::max(steps, i + 1))
      if (int64_t value = start + i * step;
          kinds.emplace(bucketOf(value), std::gcd(value, 16)).second || i == steps)
        values.push_back(value);
    start += (steps + 1) * step;
  }
  return values;
}

bool isRunTimeDimension(const Entry &entry, const std::string &name) {
  auto found = std::ranges::find(entry.dimensions, name, &Dimension::name);
  return found != entry.dimensions.end() && !found->compiledIn;
}

std::string forMake(const std::string &path) {
  std::string escaped;
  for (char c : path)
    escaped += cat(c == ' ' || c == '#' ? "\\" : c == '$' ? "$" : "", c);
  return escaped;
}

class Builder {
public:
  explicit Builder(const BuildOptions &options)
      : options(options), session({options.file}), module(session.program.module) {
    bundle.sources = module.sources;
    bundle.put(module.key(Key::Kind::Signature, ""),
               encodeReply({.result = module.signature}, module.sources));
    for (const std::string &name : options.architectures)
      addSites(targetNamed(name));
  }

  void run() {
    protectSources(options.output, module.sources);
    protectSources(options.depfile, module.sources);
    std::vector<const Entry *> entries = module.listed;
    if (!options.kernels.empty())
      entries.clear();
    for (const std::string &name : options.kernels)
      entries.push_back(&module.listedEntry(name));
    if (std::vector<std::string> unused = unusedNames(entries); !unused.empty())
      fail(TILE_ERROR_ARGUMENT, "none of the kernels has a '", unused[0], "'");
    for (const Entry *entry : entries)
      addEntry(*entry);

    std::string file = bundle.encode(Archive::bundle);
    writeOutput(options.output, file);
    if (!options.depfile.empty())
      writeOutput(options.depfile,
                  cat(forMake(options.output), ": ",
                      join(module.sources, " ", [](auto &source) { return forMake(source.path); }),
                      '\n'));
    auto count = [&](Key::Kind kind) {
      return std::ranges::count(bundle.entries, kind, [](auto &entry) { return entry.first.kind; });
    };
    std::cerr << options.output << ": " << count(Key::Kind::Code) << " variants and "
              << count(Key::Kind::Tuning) << " tuning results, " << byteSize(file.size()) << '\n';
  }

private:
  /// One for the architecture, and one for each kind of GPU that the cache has results from.
  void addSites(const Target &target) {
    sites.push_back({target});
    const Settings &settings = session.context().settings;
    std::vector<std::string> folders = settings.readOnlyFolders;
    if (settings.cacheFolder)
      folders.push_back(*settings.cacheFolder);
    for (const std::string &folder : folders) {
      DiskStore store(folder, 0, session.context().log);
      for (const auto &[key, tuning] : tuningsIn(store))
        if (tuning.architecture == target.machine &&
            std::ranges::count(sites, tuning.gpu, &OfflineSite::gpuKind) == 0)
          sites.push_back({target, Emit::Ptx, tuning.gpu, tuning.smCount});
    }
  }

  std::vector<std::string> unusedNames(const std::vector<const Entry *> &entries) const {
    std::vector<std::string> names = options.absent;
    names.insert(names.end(), options.transposed.begin(), options.transposed.end());
    for (const std::string &pin : options.pins)
      for (const std::string &name : split(splitAssignment(pin).first, ','))
        names.push_back(name);
    std::erase_if(names, [&](const std::string &name) {
      return std::ranges::any_of(entries, [&](const Entry *entry) { return knows(*entry, name); });
    });
    return names;
  }

  bool knows(const Entry &entry, const std::string &name) const {
    return declares(entry, name) || module.tunes(entry, name);
  }

  void addEntry(const Entry &entry) {
    std::vector<SweepAxis> axes = parseSweep(options.pins, [&](const SweepAxis &axis, Range range) {
      bool isCompiledIn = std::ranges::any_of(axis.names, [&](const std::string &name) {
        return knows(entry, name) && !isRunTimeDimension(entry, name);
      });
      return isCompiledIn ? everyValue(range) : representatives(range);
    });
    for (SweepAxis &axis : axes)
      std::erase_if(axis.names, [&](const std::string &name) { return !knows(entry, name); });
    std::erase_if(axes, [](const SweepAxis &axis) { return axis.names.empty(); });
    Assumptions assumptions{options.absent, options.transposed};
    for (auto *names : {&assumptions.absent, &assumptions.transposed})
      std::erase_if(*names, [&](const std::string &name) { return !declares(entry, name); });

    // A point of a sweep may break a `require`. That is an error only if all of them do.
    std::optional<Error> refusal;
    std::map<std::pair<Kernel *, std::vector<uint64_t>>, Pins> distinct;
    for (size_t index = 0, count = pointCount(axes); index < count; ++index) {
      Pins point = pointAt(axes, index);
      try {
        Frame frame;
        Kernel &kernel = bind(entry, point, assumptions, frame);
        viableCombinations(kernel.interface, frame);
        // A `host` may make anything of its dimensions, so no two of its points count as one.
        LaunchKey key;
        makeLaunchKey(kernel.interface, frame, kernel.body ? index : 0, key);
        if (!writesNothing(kernel.interface, frame))
          distinct.emplace(std::pair(&kernel, std::vector(key.begin(), key.end())), point);
      } catch (const UnmetRequirement &error) {
        if (!refusal)
          refusal = error;
      }
    }
    if (distinct.empty() && refusal)
      fail(refusal->status, refusal->what());

    std::vector<Pins> points;
    points.reserve(distinct.size());
    for (auto &[key, point] : distinct)
      points.push_back(std::move(point));
    // Neighbours tend to need the same code, so each thread takes a run of them.
    size_t runs = coreCount();
    parallelFor(runs, [&](size_t run) {
      for (size_t i = points.size() * run / runs; i < points.size() * (run + 1) / runs; ++i)
        for (const OfflineSite &site : sites)
          addLaunch(entry, points[i], assumptions, site);
    });
  }

  Kernel &bind(const Entry &entry, Pins point, const Assumptions &assumptions, Frame &frame) {
    Pins extents;
    for (const Dimension &dimension : entry.dimensions)
      extents.insert(point.extract(dimension.name));
    Kernel &kernel = session.program.kernel(entry, {std::move(point)});
    const Interface &interface = kernel.interface;
    interface.open(frame);
    for (const auto &pin : extents)
      frame.set(interface.scope.values.at(pin.first), pinnedNumber(interface, pin, DType::I64));
    bindAssumed(interface, frame, assumptions);
    return kernel;
  }

  void addLaunch(const Entry &entry, const Pins &point, const Assumptions &assumptions,
                 const OfflineSite &site) {
    Frame frame;
    OfflineResult result = compileOffline(bind(entry, point, assumptions, frame), frame, site);
    result.others.insert(result.others.end(), result.defaults.begin(), result.defaults.end());
    std::lock_guard lock(mutex);
    bundle.entries.merge(result.tunings);
    for (const OfflineResult::Compiled &compiled : result.others) {
      Key key = session.program.code.keyOf(compiled.request);
      if (bundle.entries.contains(key))
        continue;
      // The cache may have it from a process that left the assembling to its driver.
      Code code = *compiled.code;
      if (code.reply.status == ReplyStatus::Ok && code.cubin.empty())
        assemble(code, site.target, session.context().settings.assembler);
      bundle.put(key, encodeCode(std::move(code), module.sources));
    }
  }

  const BuildOptions &options;
  Session session;
  const Module &module;
  std::vector<OfflineSite> sites;
  std::mutex mutex;
  Archive bundle;
};

} // namespace

void build(const BuildOptions &options) { Builder(options).run(); }

} // namespace tile::cli
