#include "runtime/launch/Kernel.h"

#include "runtime/binding/Binding.h"
#include "runtime/launch/Chooser.h"
#include "runtime/launch/Program.h"
#include "runtime/launch/Scratch.h"

#include <algorithm>

namespace tile::rt {
namespace {

const std::string &noConfig() {
  static const std::string empty;
  return empty;
}

[[noreturn]] void refusePin(const Interface &interface, const std::string &name) {
  std::vector<std::string> names(interface.entry.types.size());
  std::ranges::transform(interface.entry.types, names.begin(), &TypeVariable::name);
  for (int slot = 0; slot < interface.smCountSlot; ++slot)
    if (slot >= interface.firstDimension || !interface.ports[slot].isTensor())
      names.push_back(interface.scope.values[slot]);
  for (const KnobRange &knob : knobRanges)
    names.emplace_back(knob.name);
  interface.refuse("there is no '", name, "' to pin; there are ", join(names));
}

/// The calls of a `host` go to the same site.
class SiteActions final : public HostActions {
public:
  explicit SiteActions(const Site &site) : site(site), memory(site.gpu, site.stream) {}

  uint64_t scratch(const Frame &frame, uint64_t bytes, std::optional<Scalar> fill) override {
    return memory.allocate(bytes, fill);
  }
  void call(Kernel &callee, Frame &arguments) override { callee.launch(arguments, site); }

private:
  const Site &site;
  Scratch memory;
};

} // namespace

Kernel::Kernel(Program &program, const Entry &entry, KernelOptions given)
    : program(program), context(*program.module.context), options(std::move(given)),
      policy(options.policy ? options.policy : program.module.defaultPolicy()),
      interface(entry, options.pins) {
  for (const auto &pin : interface.otherPins) {
    if (!program.module.tunes(entry, pin.first))
      refusePin(interface, pin.first);
    if (entry.kind == Entry::Kind::Kernel)
      knobs[pin.first] = pinnedNumber(interface, pin, DType::I64).asInt();
  }
  for (const Combination &combination : interface.combinations)
    combinationTexts.push_back(configOf(combination).str());
  if (entry.kind == Entry::Kind::Host)
    body.emplace(interface, [&](const std::string &name) -> Kernel & {
      const Entry &callee = program.module.entry(name);
      KernelOptions inherited{interface.otherPins, options.policy, options.check};
      std::erase_if(inherited.pins,
                    [&](const auto &pin) { return !program.module.tunes(callee, pin.first); });
      return program.kernel(callee, inherited);
    });
}

Config Kernel::configOf(const Combination &combination) const {
  Config config{.knobs = knobs};
  for (size_t i = 0; i < combination.values.size(); ++i)
    config.values[interface.entry.tunables[i].name] = combination.values[i];
  return config;
}

std::vector<Scalar> Kernel::tunedValues(const Config &config) const {
  std::vector<Scalar> values(interface.entry.tunables.size());
  std::ranges::transform(interface.entry.tunables, values.begin(),
                         [&](const Tunable &tunable) { return config.values.at(tunable.name); });
  return values;
}

const std::string &Kernel::launch(Frame &frame, const Site &site) {
  bindArguments(interface, frame, site.gpu ? site.gpu->smCount : cpuSmCount);
  if (writesNothing(interface, frame))
    return noConfig();
  if (!site.gpu)
    return interpret(frame, site);
  const Choice *choice = choiceFor(frame, site);
  if (!choice)
    return noConfig();
  if (site.runs)
    execute(*choice, frame, site);
  else if (body)
    prepareBody(frame, site);
  return choice->text;
}

const Choice *Kernel::choiceFor(Frame &frame, const Site &site) {
  bool wasNarrow = frame.narrow;
  LaunchKey key;
  makeLaunchKey(interface, frame, site.gpu->id, key);
  const Choice *choice = choices.find(key);
  if (!choice || (choice->provisional && site.maySearch && !isCapturing(site.stream)))
    choice = miss(key, frame, site);
  if (choice) {
    setTuned(interface, frame, choice->tuned);
    frame.points = gridPoints(interface, frame);
    frame.narrow &= frame.points <= INT32_MAX;
  }
  // The size of the grid is part of the key, but known only once the tuned names are.
  return frame.narrow == wasNarrow ? choice : choiceFor(frame, site);
}

const Choice *Kernel::miss(const LaunchKey &key, Frame &frame, const Site &site) {
  std::vector<const Combination *> viable = viableCombinations(interface, frame);
  int64_t mostPoints = 0;
  for (const Combination *combination : viable) {
    setTuned(interface, frame, combination->values);
    mostPoints = std::max(mostPoints, gridPoints(interface, frame));
  }
  if (mostPoints == 0 || (mostPoints > INT32_MAX && std::exchange(frame.narrow, false)))
    return nullptr;

  // Threads that may search take turns, and the later ones find the first one's choice. The others
  // must not wait for a search, which may in turn be waiting for them.
  std::optional<KeyedMutex::Lock> turn;
  if (site.maySearch && !isCapturing(site.stream)) {
    std::string_view words(reinterpret_cast<const char *>(key.begin()), key.size() * 8);
    turn.emplace(context.making, digestOf({words, interface.entry.name}));
    if (const Choice *choice = choices.find(key); choice && !choice->provisional)
      return choice;
  }
  auto [choice, isNewKey] = choices.insert(key, choose(*this, frame, site, viable));
  if (isNewKey) {
    Miss why = explainMiss(interface, frame, site.gpu->id, choices.nearest(key));
    context.count(why.cause);
    context.log.info(cat(interface.entry.name, '(', describeArguments(interface, frame),
                         ") missed, for ", why.text));
  }
  return &choice;
}

void Kernel::execute(const Choice &choice, Frame &frame, const Site &site) const {
  if (body) {
    SiteActions actions(site);
    body->run(frame, actions);
  } else {
    choice.launcher->launch(frame, site.stream);
  }
}

void Kernel::prepareBody(Frame &frame, const Site &site) const {
  // A kernel is tuned on its real inputs, which the kernels before it must first compute.
  if (site.gpu && policy == TILE_POLICY_TUNE && site.maySearch && !isCapturing(site.stream)) {
    try {
      RelaxedCapture relaxed;
      Copies copies(interface, frame, context.settings.tuneBytes, site.stream);
      copies.restoreAll();
      Site onCopies = site;
      onCopies.runs = true;
      SiteActions actions(onCopies);
      body->run(copies.frame(), actions);
      return;
    } catch (const Error &error) {
      if (error.status != TILE_ERROR_MEMORY)
        throw;
    }
  }
  DryActions actions([&](Kernel &callee, Frame &arguments) {
    callee.launch(arguments, {site.gpu, site.stream, false, false});
  });
  body->run(frame, actions);
}

const std::string &Kernel::interpret(Frame &frame, const Site &site) {
  std::vector<const Combination *> viable = viableCombinations(interface, frame);
  auto run = [&](const Combination &combination) {
    setTuned(interface, frame, combination.values);
    int64_t points = gridPoints(interface, frame);
    if (points == 0 || !site.runs)
      return;
    InterpretRequest request{program.module.sources, specialize(interface, frame, options.check)};
    request.specialization.narrow &= points <= INT32_MAX;
    request.specialization.constants.merge(configOf(combination).values);
    for (int slot = 0; slot <= interface.smCountSlot; ++slot) {
      const std::string &name = interface.scope.values[slot];
      if (request.specialization.tensors.contains(name)) {
        const Tensor &tensor = frame.tensors[slot];
        request.tensors[name] = {tensor.address, {tensor.strides, tensor.strides + tensor.rank}};
      } else if (frame.known[slot] && !request.specialization.constants.contains(name)) {
        request.scalars[name] = frame.values[slot];
      }
    }
    raiseFailure(context.compiler->ask(request));
  };

  size_t used = 0;
  if (!body) {
    used = firstThatBuilds(*this, viable, run);
  } else {
    setTuned(interface, frame, viable[0]->values);
    SiteActions actions(site);
    body->run(frame, actions);
  }
  return combinationTexts[viable[used] - interface.combinations.data()];
}

} // namespace tile::rt
