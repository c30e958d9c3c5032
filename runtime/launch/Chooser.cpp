#include "runtime/launch/Chooser.h"

#include "runtime/binding/Binding.h"
#include "runtime/launch/Program.h"

#include <algorithm>

namespace tile::rt {
namespace {

class Chooser {
public:
  Chooser(Kernel &kernel, const Frame &frame, const Site &site,
          const std::vector<const Combination *> &viable)
      : kernel(kernel), context(kernel.context), interface(kernel.interface), frame(frame),
        site(site), gpu(*site.gpu), viable(viable),
        specialization(specialize(interface, frame, kernel.options.check)),
        key(tuningKey(kernel, frame, viable, gpu.kind())) {}

  Choice choose() {
    if (kernel.policy != TILE_POLICY_NO_TUNE)
      if (std::optional<Choice> winner = storedWinner())
        return std::move(*winner);

    Choice fallback;
    size_t first = firstThatBuilds(kernel, viable, [&](const Combination &combination) {
      fallback = build(kernel.configOf(combination));
    });
    std::vector<const Combination *> others(viable.begin() + first + 1, viable.end());
    if (kernel.policy != TILE_POLICY_TUNE || (others.empty() && alternativesOf(fallback).empty()))
      return fallback;
    if (!site.maySearch || isCapturing(site.stream)) {
      fallback.provisional = true;
      return fallback;
    }

    std::unique_ptr<Lease> lease = context.cache.lease(key);
    if (std::optional<Choice> winner = storedWinner())
      return std::move(*winner);
    try {
      return searchFrom(fallback.config, others);
    } catch (const Error &error) {
      if (error.status != TILE_ERROR_MEMORY)
        throw;
      context.log.warn("untuned " + interface.entry.name,
                       cat(interface.entry.name, " runs untuned, since ", error.what()));
      return fallback;
    }
  }

private:
  Choice build(const Config &config) const {
    Choice choice{config, kernel.tunedValues(config)};
    if (kernel.body) {
      Frame dry(frame);
      setTuned(interface, dry, choice.tuned);
      kernel.prepareBody(dry, {&gpu, site.stream, false, false});
      choice.text = config.str();
      return choice;
    }
    CodeRequest request{specialization, config, gpu.target};
    const Code &code = kernel.program.code.obtain(request, kernel.policy != TILE_POLICY_CACHED);
    raiseFailure(code.reply);
    choice.launcher.emplace(interface, frame, code.artifact(), gpu.load(code),
                            context.settings.dependentLaunch);
    choice.text = Config{config.values, code.artifact().knobs}.str();
    return choice;
  }

  static std::vector<Config> alternativesOf(const Choice &choice) {
    std::vector<Config> configs;
    if (choice.launcher)
      for (const Knobs &knobs : choice.launcher->artifact().alternatives)
        if (knobs != choice.launcher->artifact().knobs)
          configs.push_back({choice.config.values, knobs});
    return configs;
  }

  std::optional<Choice> storedWinner() const {
    if (site.trials)
      return std::nullopt;
    std::optional<Tuning> tuning = decodeTuning(kernel.program.module.stored(key).value_or(""));
    if (!tuning || std::ranges::none_of(viable, [&](const Combination *combination) {
          return kernel.configOf(*combination).values == tuning->winner.values;
        }))
      return std::nullopt;
    try {
      return build(tuning->winner);
    } catch (const Error &error) {
      context.log.info(cat(interface.entry.name, ": the stored winner, ", tuning->winner.str(),
                           ", cannot be had: ", error.what()));
      return std::nullopt;
    }
  }

  Choice searchFrom(const Config &byDefault, std::vector<const Combination *> others) const {
    std::ranges::sort(others, {}, [](const Combination *c) { return std::pair(c->rank, c); });
    SearchSpace space{interface.entry.name, byDefault};
    for (const Combination *combination : others)
      space.others.push_back(kernel.configOf(*combination));
    space.build = [&](const Config &config) {
      CurrentGpu current(gpu);
      Choice choice = build(config);
      return Contender{config, alternativesOf(choice), [this, choice](Frame &copies) {
                         setTuned(interface, copies, choice.tuned);
                         copies.points = gridPoints(interface, copies);
                         kernel.execute(choice, copies, {&gpu, site.stream, true, false});
                       }};
    };
    auto start = Clock::now();
    std::vector<Trial> trials = search(context, interface, frame, space, gpu, site.stream);
    if (site.trials)
      site.trials->insert(site.trials->end(), trials.begin(), trials.end());

    // Where the lease failed, another process may have been first. All ranks then follow it.
    if (std::optional<Choice> winner = storedWinner())
      return std::move(*winner);
    Tuning tuning{trials[0].config,
                  trials[0].microseconds,
                  space.name,
                  gpu.kind(),
                  gpu.target.machine,
                  gpu.smCount,
                  describeArguments(interface, frame)};
    context.cache.put(key, encodeTuning(tuning));
    context.log.info(cat("tuned ", space.name, '(', tuning.arguments, ") in ",
                         fixed(millisecondsSince(start), 0), " ms: ", tuning.winner.str(),
                         " is the best of ", trials.size()));
    return build(tuning.winner);
  }

  Kernel &kernel;
  Context &context;
  const Interface &interface;
  const Frame &frame;
  const Site &site;
  Gpu &gpu;
  const std::vector<const Combination *> &viable;
  Specialization specialization;
  Key key;
};

} // namespace

Choice choose(Kernel &kernel, const Frame &frame, const Site &site,
              const std::vector<const Combination *> &viable) {
  return Chooser(kernel, frame, site, viable).choose();
}

size_t firstThatBuilds(const Kernel &kernel, const std::vector<const Combination *> &viable,
                       const std::function<void(const Combination &)> &attempt) {
  std::vector<Error> errors;
  for (const Combination *combination : viable) {
    try {
      attempt(*combination);
      break;
    } catch (const Error &error) {
      if (error.status != TILE_ERROR_DOES_NOT_FIT && error.status != TILE_ERROR_SOURCE)
        throw;
      errors.push_back(error);
    }
    if (errors.size() == viable.size())
      throw errors.front();
  }
  const std::string &name = kernel.interface.entry.name;
  for (size_t i = 0; i < errors.size(); ++i) {
    std::string message =
        cat(name, ": ", kernel.configOf(*viable[i]).str(), ": dropped: ", errors[i].what());
    if (errors[i].status == TILE_ERROR_SOURCE)
      kernel.context.log.warn("dropped " + name, message);
    else
      kernel.context.log.info(message);
  }
  return errors.size();
}

Key tuningKey(const Kernel &kernel, const Frame &frame,
              const std::vector<const Combination *> &viable, const std::string &model) {
  const Interface &interface = kernel.interface;
  std::string details =
      toJson(CompileRequest{{}, specialize(interface, frame, kernel.options.check), model});
  for (int slot = interface.firstDimension; slot < interface.firstTuned; ++slot)
    details += cat(' ', bucketOf(frame.values[slot].asInt()));
  for (const Combination *combination : viable)
    details += cat('\n', join(combination->values));
  for (const auto &[name, value] : interface.otherPins)
    details += cat('\n', name, '=', value);
  return kernel.program.module.key(Key::Kind::Tuning, details);
}

} // namespace tile::rt
