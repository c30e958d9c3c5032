#include "tests/simulator/Warp.h"

#include "tests/simulator/Cluster.h"

#include <algorithm>
#include <cstring>

namespace tile::sim {

/// ptxas starts a kernel that uses setmaxnreg with as many registers as its launch bounds allow,
/// but no more than it ever asks for.
static unsigned initialRegisterLimit(const Cluster &cluster) {
  const LaunchBounds &bounds = cluster.kernel.bounds;
  unsigned threads = (cluster.launch.block.count() + 127) / 128 * 128;
  unsigned fitting = 65536 / (threads * std::max(bounds.minBlocksPerSm, 1u)) / 8 * 8;
  return std::min(bounds.maxRegisters ? (bounds.maxRegisters + 7) / 8 * 8 : fitting,
                  cluster.kernel.program->largestRegisterLimit);
}

Warp::Warp(Block &block, unsigned index, uint64_t *registers)
    : block(block), cluster(block.cluster), index(index),
      firstThread((block.rank * cluster.warpsPerBlock + index) * warpSize),
      localMemory(size_t(cluster.kernel.localBytes) * warpSize, poisonByte),
      registerLimit(initialRegisterLimit(cluster)), clocks(cluster.newChannels(1)),
      program(*cluster.kernel.program), registers(registers) {
  uint64_t threads = cluster.launch.block.count() - index * warpSize;
  live = threads >= warpSize ? allLanes : laneBit(threads) - 1;
  std::memset(registers, poisonByte, sizeof(uint64_t) * warpSize * program.registerCount);
  for (auto [reg, value] : program.constants)
    std::fill_n((*this)[reg], warpSize, value);
  for (const auto &[reg, special] : program.specials)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      (*this)[reg][lane] = special(*this, lane);
}

Mask Warp::test(Predicate predicate, Mask mask) {
  const uint64_t *values = (*this)[predicate.reg];
  Mask result = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    result |= Mask(values[lane] & 1) << lane;
  return (predicate.negated ? ~result : result) & mask;
}

uint64_t Warp::uniform(Reg reg, Mask mask, unsigned bits, const char *what) {
  const uint64_t *values = (*this)[reg];
  uint64_t used = ~uint64_t(0) >> (64 - bits);
  uint64_t value = values[firstLane(mask)] & used;
  for (unsigned lane : Lanes{mask})
    if ((values[lane] & used) != value)
      fault(lane, what, " differs between lanes: ", Hex{value}, " and ", Hex{values[lane] & used});
  return value;
}

void Warp::leave(Mask lanes, uint32_t next) {
  if (lanes == allLanes)
    pcs.fill(next);
  else
    for (unsigned lane : Lanes{lanes})
      pcs[lane] = next;
  departed |= lanes;
}

void Warp::jump(Mask lanes, uint32_t target) { leave(lanes, target); }

void Warp::yield(Mask lanes) {
  leave(lanes, pc + 1);
  yielded |= lanes;
  lastWait = {firstLane(lanes), pc};
}

void Warp::retry(Mask lanes) {
  yield(lanes);
  leave(lanes, pc);
}

void Warp::sleep(Mask lanes) {
  leave(lanes, pc + 1);
  sleeping |= lanes;
  lastWait = {firstLane(lanes), pc};
}

void Warp::exit(Mask lanes) {
  departed |= lanes;
  live &= ~lanes;
  // The parked lanes may have been waiting for just these.
  parked = 0;
  block.threadsExited(*this, lanes);
}

bool Warp::gather(const Instruction &instruction, Mask lanes, Mask executing) {
  Mask required = instruction.convergence == Convergence::FullWarp ? allLanes : live;
  if (instruction.convergence == Convergence::Members) {
    const uint64_t *members = (*this)[instruction.members];
    Mask named = 0;
    for (unsigned lane : Lanes{executing}) {
      if (!(members[lane] & laneBit(lane)))
        fault(lane, "the lane is not in its member mask ", Hex{Mask(members[lane])});
      named |= members[lane];
    }
    required &= named;
  }
  if (required & ~live)
    fault(firstLane(executing), "divergence: the instruction needs all 32 lanes, but only ",
          Hex{live}, " are running");
  if (required & lanes & ~executing)
    fault(firstLane(executing), "divergence: lanes ", Hex{required},
          " must execute this together, but its guard holds only in ", Hex{executing});
  if (!(required & ~lanes))
    return true;
  leave(lanes, pc);
  parked |= lanes;
  return false;
}

void Warp::checkInFlight(const Instruction &instruction, Mask executing) {
  if (instruction.inFlightUse == InFlightUse::Copy) {
    std::span registers = instruction.registers;
    WgmmaState::Use carried;
    for (Reg reg : registers.subspan(instruction.copyTargets))
      if (wgmma.uses[reg].accumulates && wgmma.uses[reg].number > carried.number)
        carried = wgmma.uses[reg];
    for (Reg reg : registers.first(instruction.copyTargets))
      wgmma.uses[reg] = carried;
  } else if (instruction.inFlightUse == InFlightUse::Forbidden) {
    for (Reg reg : instruction.registers) {
      const WgmmaState::Use &use = wgmma.uses[reg];
      if (use.number > wgmma.complete)
        fault(firstLane(executing), "use before wait: it touches ",
              use.accumulates ? "an accumulator" : "an A register", " of the wgmma at PTX line ",
              program.origins[use.pc].line, ", which no wgmma.wait_group has covered");
    }
  }
}

void Warp::runTogether(Mask lanes, uint32_t stopAt) {
  const Instruction *code = program.code.data();
  uint32_t start = pc;
  departed = 0;
  do {
    const Instruction &instruction = code[pc];
    Mask executing = instruction.guarded ? test(instruction.guard, lanes) : lanes;
    if (executing &&
        (instruction.convergence == Convergence::None || gather(instruction, lanes, executing))) {
      if (wgmma.issued > wgmma.complete)
        checkInFlight(instruction, executing);
      instruction.run(*this, executing);
    }
    ++pc;
  } while (!departed && pc != stopAt);
  cluster.instructions += pc - start;
  leave(lanes & ~departed, pc);
}

bool Warp::run() {
  // Bounds a turn, so that a loop which polls plain memory lets the writer run.
  constexpr unsigned stretchesPerTurn = 1024;
  bool finishedTurn = true;
  unsigned stretches = 0;
  yielded = 0;
  while (Mask ready = live & ~(sleeping | parked | yielded)) {
    pc = UINT32_MAX;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      pc = std::min(pc, ready & laneBit(lane) ? pcs[lane] : UINT32_MAX);
    Mask lanes = 0;
    uint32_t stopAt = UINT32_MAX;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      lanes |= Mask(pcs[lane] == pc) << lane;
    lanes &= ready | parked;
    for (unsigned lane : Lanes{(ready | parked) & ~lanes})
      if (pcs[lane] > pc)
        stopAt = std::min(stopAt, pcs[lane]);
    parked &= ~lanes;
    if (++stretches % stretchesPerTurn == 0) {
      lastWait = {firstLane(lanes), pc};
      yielded |= lanes;
      waitNote = nullptr;
      finishedTurn = false;
    } else {
      runTogether(lanes, stopAt);
    }
  }
  if (parked && parked == live) {
    unsigned lane = firstLane(parked);
    unsigned other = lane;
    for (unsigned candidate : Lanes{parked})
      other = pcs[candidate] != pcs[lane] ? candidate : other;
    faultAt(lane, pcs[lane],
            concat("divergence: it waits for the rest of its warp, but lane ", other,
                   " waits at PTX line ", program.origins[pcs[other]].line));
  }
  return finishedTurn;
}

std::string Warp::describe(unsigned lane, uint32_t at) const {
  const Program::Origin &origin = program.origins[at];
  return concat("block ", toString(block.id), ", thread ",
                toString(unflatten(index * warpSize + lane, cluster.launch.block)), ", PTX line ",
                origin.line, " (", origin.mnemonic, origin.source.empty() ? "" : " from ",
                origin.source, ")");
}

void Warp::faultAt(unsigned lane, uint32_t at, const std::string &message) const {
  fail("kernel '", cluster.kernel.name, "', ", describe(lane, at), ": ", message);
}

} // namespace tile::sim
