#include "tests/simulator/Decoder.h"

namespace tile::sim {

/// What a function's link register holds outside a call: the poison that it starts with.
static constexpr uint64_t notCalled = UINT64_MAX;

static uint32_t target(Decoder &decoder, const Operand &label) {
  if (label.kind != Operand::Label)
    decoder.reject(concat("'", label.name, "' is not a label"));
  return decoder.frame.entry + label.value;
}

static Action indexedBranch(Decoder &decoder) {
  decoder.expect("idx");
  Reg index = decoder.source(0);
  std::vector<uint32_t> targets;
  for (const Operand &label : decoder.operand(1).items)
    targets.push_back(target(decoder, label));
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      uint32_t chosen = warp[index][lane];
      if (chosen >= targets.size())
        warp.fault(lane, "the index ", chosen, " is outside the table of targets");
      warp.jump(laneBit(lane), targets[chosen]);
    }
  };
}

static Action call(Decoder &decoder) {
  size_t nameIndex = decoder.operand(0).kind == Operand::List;
  const std::string &name = decoder.operand(nameIndex).name;
  const ProgramBuilder::Frame *callee = decoder.builder.frameOf(name);
  if (!callee) {
    std::vector<Reg> arguments;
    if (nameIndex + 1 < decoder.operandCount())
      for (const Operand &argument : decoder.operand(nameIndex + 1).items)
        arguments.push_back(decoder.source(argument));
    if (Action action = decodeSystemCall(name, arguments))
      return action;
    decoder.reject(concat("the function '", name, "' is not defined"));
  }
  return [entry = callee->entry, link = callee->link](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      if (warp[link][lane] != notCalled)
        warp.fault(lane, "the simulator cannot run a recursive call");
      warp[link][lane] = warp.pc + 1;
    }
    warp.jump(mask, entry);
  };
}

static Action returnToCaller(Reg link) {
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      warp.jump(laneBit(lane), warp[link][lane]);
      warp[link][lane] = notCalled;
    }
  };
}

Action decodeControlFlow(Decoder &decoder) {
  if (decoder.is("bra") || decoder.is("brx") || decoder.is("call") || decoder.is("ret"))
    decoder.take("uni");
  if (decoder.is("bra"))
    return
        [to = target(decoder, decoder.operand(0))](Warp &warp, Mask mask) { warp.jump(mask, to); };
  if (decoder.is("brx"))
    return indexedBranch(decoder);
  if (decoder.is("call"))
    return call(decoder);
  if (decoder.is("ret") && !decoder.frame.function->isKernel)
    return returnToCaller(decoder.frame.link);
  if (decoder.is("ret") || decoder.is("exit"))
    return [](Warp &warp, Mask mask) { warp.exit(mask); };
  if (decoder.is("trap") || decoder.is("brkpt"))
    return [](Warp &warp, Mask mask) { warp.fault(firstLane(mask), "trap"); };
  if (decoder.is("nanosleep")) {
    decoder.expect("u32");
    return doNothing();
  }
  return nullptr;
}

} // namespace tile::sim
