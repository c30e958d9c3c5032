// Turns one statement into an Instruction. Each family of instructions, under instructions/, takes
// the modifiers that it understands; one that is left over makes the statement a load error.
#pragma once

#include "tests/simulator/Addressing.h"
#include "tests/simulator/Floats.h"
#include "tests/simulator/ProgramBuilder.h"

namespace tile::sim {

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float, Pred };
  Kind kind = Bits;
  /// Of one element.
  uint8_t bits = 32;
  Format format = Format::F32;
  /// 2 for the x2 types.
  uint8_t count = 1;

  bool isFloat() const { return kind == Float; }
  bool isSigned() const { return kind == Signed; }
  bool is(Format wanted) const { return kind == Float && format == wanted; }
  unsigned bytes() const { return bits * count / 8; }
  uint64_t mask() const { return ~uint64_t(0) >> (64 - bits); }
  /// The integer in the low bits of a register, sign- or zero-extended.
  uint64_t extend(uint64_t value) const {
    uint64_t sign = uint64_t(kind == Signed) << (bits - 1);
    return ((value & mask()) ^ sign) - sign;
  }
};

class Decoder {
public:
  Decoder(ProgramBuilder &builder, const ProgramBuilder::Frame &frame, const Statement &statement);

  Instruction decode();

  bool is(std::string_view opcode) const { return statement.opcode == opcode; }
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  void expect(std::string_view modifier);
  /// Takes the first of these that is there and returns it, or an empty string.
  std::string_view takeOneOf(std::initializer_list<std::string_view> choices);
  /// The first type among the remaining modifiers.
  std::optional<Type> peekType() const;
  Type takeType();
  Space takeSpace();
  std::optional<Rounding> takeRounding();
  /// 1 if there is no `.v2`, `.v4` or `.v8`.
  unsigned takeVectorLength();
  /// Scopes and cache policies change nothing here. Returns whether a policy operand follows.
  bool takeHints();
  /// `.m16n8k16` gives {16, 8, 16}.
  std::array<unsigned, 3> takeShape();

  size_t operandCount() const { return statement.operands.size(); }
  const Operand &operand(size_t index) const;
  /// `type` says how to read a literal.
  Reg source(const Operand &operand, Type type = {});
  Reg source(size_t index, Type type = {}) { return source(operand(index), type); }
  Reg destination(const Operand &operand);
  Reg destination(size_t index) { return destination(operand(index)); }
  /// A `{…}` list, or a single operand, which must have `count` items.
  std::vector<Reg> sources(size_t index, size_t count, Type type = {});
  std::vector<Reg> destinations(size_t index, size_t count);
  /// `d` or `d|p`; the second is a sink when absent.
  std::pair<Reg, Reg> destinationPair(size_t index);
  Predicate predicate(size_t index) { return {source(index), operand(index).negated}; }
  uint64_t immediate(size_t index) const;
  Address address(size_t index, Space space);

  /// Makes the lanes of the member mask in this operand execute the instruction together.
  Reg convergeOn(size_t index);
  void requireArch(int minimum) const;
  /// For what only sm_90a has.
  void requireHopper() const;
  [[noreturn]] void reject(std::string_view why) const;

  ProgramBuilder &builder;
  const ProgramBuilder::Frame &frame;
  const Statement &statement;
  Instruction instruction;

private:
  std::span<const Operand> items(size_t index, size_t count) const;

  std::vector<std::string_view> modifiers;
};

/// `d = compute(a, b, c)` in each lane.
template <typename Compute>
Action lanewise(Reg d, Reg a, Reg b, Reg c, Compute compute) {
  return [=](Warp &warp, Mask mask) {
    uint64_t *result = warp[d];
    const uint64_t *x = warp[a], *y = warp[b], *z = warp[c];
    // A local copy cannot alias the results, so its captures stay in registers.
    Compute local = compute;
    if (mask == allLanes) {
      for (unsigned lane = 0; lane < warpSize; ++lane)
        result[lane] = local(x[lane], y[lane], z[lane]);
    } else {
      for (unsigned lane : Lanes{mask})
        result[lane] = local(x[lane], y[lane], z[lane]);
    }
  };
}

/// The same for the statement's own operands: a destination and `arity` sources of `type`.
template <typename Compute>
Action lanewise(Decoder &decoder, unsigned arity, Type type, Compute compute) {
  if (decoder.operandCount() != arity + 1)
    decoder.reject("wrong number of operands");
  Reg d = decoder.destination(0), a = decoder.source(1, type);
  Reg b = arity > 1 ? decoder.source(2, type) : a;
  return lanewise(d, a, b, arity > 2 ? decoder.source(3, type) : a, compute);
}

inline Action doNothing() {
  return [](Warp &, Mask) {};
}

// The families. Each returns an empty Action for a statement that is not its own.
Action decodeMove(Decoder &decoder);
Action decodeComparison(Decoder &decoder);
Action decodeFloatArithmetic(Decoder &decoder);
Action decodeIntegerArithmetic(Decoder &decoder);
Action decodeBitOperation(Decoder &decoder);
Action decodeConversion(Decoder &decoder);
Action decodeControlFlow(Decoder &decoder);
Action decodeLoadStore(Decoder &decoder);
Action decodeAtomic(Decoder &decoder);
Action decodeWarpCollective(Decoder &decoder);
Action decodeSynchronization(Decoder &decoder);
Action decodeMbarrier(Decoder &decoder);
Action decodeBulkCopy(Decoder &decoder);
Action decodeAsyncCopy(Decoder &decoder);
Action decodeMatrixMove(Decoder &decoder);
Action decodeMma(Decoder &decoder);
Action decodeWgmma(Decoder &decoder);
/// A call to vprintf or __assertfail, whose arguments are at these local addresses.
Action decodeSystemCall(const std::string &name, const std::vector<Reg> &arguments);

/// The value that an operation such as `add` leaves in memory; empty if the type lacks it.
using AtomicUpdate = std::function<uint64_t(uint64_t old, uint64_t operand)>;
AtomicUpdate atomicUpdate(std::string_view operation, Type type);

} // namespace tile::sim
