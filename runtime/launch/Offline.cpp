#include "runtime/launch/Offline.h"

#include "runtime/binding/Binding.h"
#include "runtime/launch/Chooser.h"

namespace tile::rt {
namespace {

/// An H100's. No code depends on it, but the scratch tensors of a `host` may.
constexpr int assumedSmCount = 132;

struct Walk {
  const Target &target;
  Emit emit;
  std::vector<OfflineCode> results;

  void visit(Kernel &kernel, Frame &frame) {
    const Interface &interface = kernel.interface;
    size_t before = results.size();
    auto attempt = [&](const Combination &combination) {
      while (results.size() > before)
        results.pop_back();
      setTuned(interface, frame, combination.values);
      if (kernel.body) {
        DryActions actions([&](Kernel &callee, Frame &arguments) {
          bindArguments(callee.interface, arguments, assumedSmCount);
          visit(callee, arguments);
        });
        kernel.body->run(frame, actions);
        return;
      }
      CodeRequest request{specialize(interface, frame, kernel.options.check),
                          kernel.configOf(combination), target, emit};
      const Code &code = kernel.program.code.obtain(request, true);
      raiseFailure(code.reply);
      results.push_back({kernel, request, code});
    };
    firstThatBuilds(kernel, viableCombinations(interface, frame), attempt);
  }
};

/// The body of a `host` computes with its run-time values, so they need some.
void guessUnknowns(const Interface &interface, Frame &frame) {
  frame.set(interface.smCountSlot, Scalar::fromInt(DType::I64, assumedSmCount));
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

std::vector<OfflineCode> compileOffline(Kernel &kernel, std::span<const std::string> absent,
                                        const Target &target, Emit emit) {
  Frame frame;
  kernel.interface.open(frame);
  bindAssumed(kernel.interface, frame, absent);
  if (kernel.body)
    guessUnknowns(kernel.interface, frame);
  Walk walk{target, emit};
  walk.visit(kernel, frame);
  return std::move(walk.results);
}

} // namespace tile::rt
