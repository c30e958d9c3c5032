#include "runtime/launch/Offline.h"

#include "runtime/launch/Chooser.h"

namespace tile::rt {
namespace {

class Walk {
public:
  explicit Walk(const OfflineSite &site) : site(site) {}

  /// Adds the code of its default to `list`.
  void visit(Kernel &kernel, Frame &frame, std::vector<OfflineResult::Compiled> &list) {
    std::vector<const Combination *> viable = viableCombinations(kernel.interface, frame);
    firstThatBuilds(kernel, viable, [&](const Combination &combination) {
      std::vector<OfflineResult::Compiled> calls;
      try {
        build(kernel, frame, kernel.configOf(combination), calls);
      } catch (const Error &) {
        result.others.insert(result.others.end(), calls.begin(), calls.end());
        throw;
      }
      list.insert(list.end(), calls.begin(), calls.end());
    });

    if (site.gpuKind.empty())
      return;
    Key key = tuningKey(kernel, frame, viable, site.gpuKind);
    std::string stored = kernel.program.module.stored(key).value_or("");
    if (std::optional<Tuning> tuning = decodeTuning(stored)) {
      build(kernel, frame, tuning->winner, result.others);
      result.tunings[key] = stored;
    }
  }

  OfflineResult result;

private:
  void build(Kernel &kernel, Frame &frame, const Config &config,
             std::vector<OfflineResult::Compiled> &list) {
    if (kernel.body) {
      setTuned(kernel.interface, frame, kernel.tunedValues(config));
      DryActions actions([&](Kernel &callee, Frame &arguments) {
        bindArguments(callee.interface, arguments, site.smCount);
        if (!writesNothing(callee.interface, arguments))
          visit(callee, arguments, list);
      });
      kernel.body->run(frame, actions);
      return;
    }
    CodeRequest request{specialize(kernel.interface, frame, kernel.options.check), config,
                        site.target, site.emit};
    list.push_back({request, &kernel.program.code.obtain(request, true)});
    raiseFailure(list.back().code->reply);
  }

  const OfflineSite &site;
};

/// The body of a `host` computes with its run-time values, so they need some.
void guessUnknowns(const Interface &interface, Frame &frame, int smCount) {
  frame.set(interface.smCountSlot, Scalar::fromInt(DType::I64, smCount));
  for (int slot = interface.firstDimension; slot < interface.firstTuned; ++slot)
    frame.known[slot] = true;
  for (size_t i = 0; i < interface.ports.size(); ++i) {
    const Interface::Port &port = interface.ports[i];
    if (!port.isTensor() && !frame.known[i])
      frame.set(i, convert(port.defaultValue ? port.defaultValue->evaluate(frame)
                                             : Scalar::fromBool(true),
                           port.type.in(frame)));
  }
}

} // namespace

OfflineResult compileOffline(Kernel &kernel, Frame &frame, const OfflineSite &site) {
  if (kernel.body)
    guessUnknowns(kernel.interface, frame, site.smCount);
  Walk walk(site);
  walk.visit(kernel, frame, walk.result.defaults);
  return std::move(walk.result);
}

} // namespace tile::rt
