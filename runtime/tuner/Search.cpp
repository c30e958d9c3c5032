#include "runtime/tuner/Search.h"

#include "runtime/tuner/Timer.h"

#include <algorithm>
#include <list>

namespace tile::rt {
namespace {

// Shares of the time budget after which no compile of a stage starts.
constexpr double combinationsShare = 0.5;
constexpr double alternativesShare = 0.8;
/// Runs have a share of their own, so that slow compiles are not wasted for want of a few runs.
constexpr double runsShare = 0.5;

/// One run this much slower than the best is enough to drop a candidate.
constexpr double hopeless = 1.5;
constexpr size_t firstRuns = 3;
constexpr size_t refinedCount = 3;
/// The first runs are made at whatever clock the GPU then has, so the final takes in many. They run
/// in turn, and after the first rounds the slowest challenger drops out of each.
constexpr double finalistMargin = 1.15;
constexpr size_t maxFinalists = 10;
constexpr size_t fewestFinalists = 3;
constexpr size_t finalRuns = 20;
/// The default stays unless it is beaten by more than noise.
constexpr double defaultMargin = 1.003;

struct Entrant {
  Contender contender;
  std::vector<double> times;

  double time() const { return median(times); }
};

/// Inputs of a narrow type limit the accuracy of wider outputs too.
double inputTolerance(const Interface &interface, const Frame &frame) {
  double tolerance = 0;
  for (size_t i = 0; i < interface.ports.size(); ++i)
    if (interface.ports[i].isTensor() && frame.present[i])
      tolerance = std::max(tolerance, toleranceOf(frame.tensors[i].type));
  return tolerance;
}

class Search {
public:
  Search(Context &context, const Interface &interface, const Frame &frame, const SearchSpace &space,
         Gpu &gpu, CUstream stream)
      : context(context), space(space), stream(stream), tolerance(inputTolerance(interface, frame)),
        copies(interface, frame, context.settings.tuneBytes, stream), timer(gpu, stream) {}

  std::vector<Trial> run() {
    context.count(Counter::Searches);
    started.push_back(space.defaultConfig);
    Contender first = space.build(space.defaultConfig);
    expected = outputsOf(first);
    const Entrant &byDefault = admit(std::move(first));

    tryAll(space.others, combinationsShare);
    std::vector<Config> next = alternativesOfBest();
    next.insert(next.end(), space.others.begin(), space.others.end());
    tryAll(next, alternativesShare);
    // One knob has moved, and may now favour another.
    tryAll(std::vector(entrants.front().contender.alternatives), alternativesShare);

    const Entrant *winner = holdFinal(byDefault);
    std::vector<Trial> trials{{winner->contender.config, winner->time()}};
    for (const Entrant &entrant : entrants)
      if (&entrant != winner)
        trials.push_back({entrant.contender.config, entrant.time()});
    trials.insert(trials.end(), rejected.begin(), rejected.end());
    return trials;
  }

private:
  bool isPast(double share) const {
    return millisecondsSince(start) > share * context.settings.tuneTime.count();
  }

  bool mayRun() const { return runMilliseconds <= runsShare * context.settings.tuneTime.count(); }

  std::vector<Sample> outputsOf(const Contender &contender) {
    context.count(Counter::Trials);
    auto begin = Clock::now();
    copies.restoreAll();
    contender.enqueue(copies.frame());
    std::vector<Sample> samples = copies.sampleOutputs();
    runMilliseconds += millisecondsSince(begin);
    return samples;
  }

  void timeOnce(Entrant &entrant) {
    auto begin = Clock::now();
    copies.restoreInputs();
    entrant.times.push_back(timer.microseconds([&] { entrant.contender.enqueue(copies.frame()); }));
    runMilliseconds += millisecondsSince(begin);
  }

  void rank() {
    entrants.sort([](const Entrant &a, const Entrant &b) { return a.time() < b.time(); });
  }

  const Entrant &admit(Contender contender) {
    Entrant entrant{std::move(contender)};
    timeOnce(entrant);
    while (entrant.times.size() < firstRuns &&
           (entrants.empty() || entrant.time() < hopeless * entrants.front().time()))
      timeOnce(entrant);
    const Entrant &admitted = entrants.emplace_back(std::move(entrant));
    rank();
    return admitted;
  }

  void tryOne(Contender contender) {
    Config config = contender.config;
    try {
      std::optional<std::string> difference =
          firstDifference(expected, outputsOf(contender), tolerance);
      if (!difference) {
        admit(std::move(contender));
        return;
      }
      rejected.push_back({config, 0, *difference});
      context.log.warn("differs " + space.name,
                       cat(space.name, ": ", config.str(), " is dropped, since ", *difference));
    } catch (const Error &error) {
      // A refused launch costs the candidate. A fault has ruined the context, which the caller must
      // hear of.
      if (driver().cuStreamSynchronize(stream) != CUDA_SUCCESS)
        fail(error.status, space.name, " failed in a trial of ", config.str(), ": ", error.what());
      rejected.push_back({config, 0, error.what()});
    }
  }

  void tryAll(const std::vector<Config> &candidates, double share) {
    std::vector<Config> configs;
    for (const Config &config : candidates)
      if (std::ranges::count(started, config) + std::ranges::count(configs, config) == 0)
        configs.push_back(config);

    std::vector<std::variant<std::monostate, Contender, std::string>> built(configs.size());
    parallelFor(configs.size(), [&](size_t i) {
      try {
        if (!isPast(share) && mayRun())
          built[i] = space.build(configs[i]);
      } catch (const Error &error) {
        built[i] = error.what();
      }
    });
    for (size_t i = 0; i < configs.size(); ++i) {
      if (!std::holds_alternative<std::monostate>(built[i]))
        started.push_back(configs[i]);
      if (auto *reason = std::get_if<std::string>(&built[i]))
        rejected.push_back({configs[i], 0, *reason});
      else if (auto *ready = std::get_if<Contender>(&built[i]); ready && mayRun())
        tryOne(std::move(*ready));
    }
  }

  /// The best combination's come first, but the runners-up get their first guesses in early.
  std::vector<Config> alternativesOfBest() const {
    std::multimap<size_t, Config> byPromise;
    size_t place = 0;
    for (const Entrant &entrant : entrants) {
      if (place == refinedCount || entrant.time() > hopeless * entrants.front().time())
        break;
      ++place;
      for (size_t i = 0; i < entrant.contender.alternatives.size(); ++i)
        byPromise.emplace((i + 1) * place, entrant.contender.alternatives[i]);
    }
    std::vector<Config> configs;
    for (const auto &[promise, config] : byPromise)
      configs.push_back(config);
    return configs;
  }

  const Entrant *holdFinal(const Entrant &byDefault) {
    std::vector<Entrant *> finalists;
    for (Entrant &entrant : entrants)
      if (entrant.time() <= finalistMargin * entrants.front().time() &&
          (finalists.size() < maxFinalists || &entrant == &byDefault))
        finalists.push_back(&entrant);
    if (finalists.size() > 1) {
      for (Entrant *finalist : finalists)
        finalist->times.clear();
      for (size_t run = 0; run < finalRuns && (run < firstRuns || mayRun()); ++run) {
        if (run >= firstRuns && finalists.size() > fewestFinalists)
          finalists.erase(std::ranges::max_element(finalists, {}, [&](const Entrant *finalist) {
            return finalist == &byDefault ? 0 : finalist->time();
          }));
        for (Entrant *finalist : finalists)
          timeOnce(*finalist);
      }
    }
    const Entrant *best = *std::ranges::min_element(finalists, {}, &Entrant::time);
    bool defaultHolds = std::ranges::count(finalists, &byDefault) > 0 &&
                        byDefault.time() <= defaultMargin * best->time();
    rank();
    return defaultHolds ? &byDefault : best;
  }

  Context &context;
  const SearchSpace &space;
  CUstream stream;
  double tolerance;
  Copies copies;
  Timer timer;
  Clock::time_point start = Clock::now();
  double runMilliseconds = 0;

  std::vector<Sample> expected;
  std::vector<Config> started;
  std::list<Entrant> entrants; ///< The fastest first.
  std::vector<Trial> rejected;
};

} // namespace

std::vector<Trial> search(Context &context, const Interface &interface, const Frame &frame,
                          const SearchSpace &space, Gpu &gpu, CUstream stream) {
  RelaxedCapture relaxed;
  // Work that the caller has queued must not eat the search's time.
  TILE_CUDA_CALL(cuStreamSynchronize, stream);
  std::vector<Trial> trials = Search(context, interface, frame, space, gpu, stream).run();
  // The pool hands the copies back to the system at a synchronisation.
  TILE_CUDA_CALL(cuStreamSynchronize, stream);
  for (const Trial &trial : trials)
    context.log.info(cat(space.name, ": ", trial.config.str(), ": ",
                         trial.rejection.empty() ? fixed(trial.microseconds, 1) + " us"
                                                 : "dropped: " + trial.rejection));
  return trials;
}

} // namespace tile::rt
