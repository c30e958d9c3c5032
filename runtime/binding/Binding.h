// Binds a signature's names from the arguments in a frame, and refuses what disagrees. None of it
// allocates, short of an error.
#pragma once

#include "runtime/binding/Interface.h"

namespace tile::rt {

struct UnmetRequirement : Error {
  explicit UnmetRequirement(const std::string &message) : Error(TILE_ERROR_ARGUMENT, message) {}
};

/// What SM_COUNT is where there is no GPU.
constexpr int cpuSmCount = 4;

/// Takes a frame in which the arguments that were passed are marked `present`, and leaves it with
/// everything but the tuned names.
void bindArguments(const Interface &interface, Frame &frame, int smCount);

/// For callers that have only some of the arguments, and must make the others. It binds what the
/// frame allows, and checks neither shapes that are expressions nor requirements. An `smCount`
/// of zero is unknown.
void bindPartly(const Interface &interface, Frame &frame, int smCount);
/// After `bindPartly`: the contiguous tensor, at no address, that a parameter needs.
Tensor inferTensor(const Interface &interface, const Frame &frame, int parameter);

/// Tensors by name, where they differ from what `bindAssumed` takes by default.
struct Assumptions {
  std::vector<std::string> absent;
  /// Contiguous but for a swap of the last two axes.
  std::vector<std::string> transposed;
};

/// Binds contiguous, aligned and disjoint tensors that do not exist, to compile without launching.
/// Run-time values that no pin gives stay unknown, and requirements on them count as met. The slot
/// of an unknown dimension holds the extent that the tensors were given.
void bindAssumed(const Interface &interface, Frame &frame, const Assumptions &assumptions);

/// The launch writes nothing, since it has written tensors and they are all empty.
bool writesNothing(const Interface &interface, const Frame &frame);

void setTuned(const Interface &interface, Frame &frame, std::span<const Scalar> values);
/// Sets the combination in the frame, and gives the first requirement that it fails, if any.
const Interface::Condition *prunedBy(const Interface &interface, Frame &frame,
                                     const Combination &combination);
/// Those that meet the requirements, in order. It is an error if there is none.
std::vector<const Combination *> viableCombinations(const Interface &interface, Frame &frame);

/// Stops at the largest i64.
int64_t gridPoints(const Interface &interface, const Frame &frame);

/// Without the tuned names.
Specialization specialize(const Interface &interface, const Frame &frame, bool check);
/// "a: bf16[64, 32], causal=true"
std::string describeArguments(const Interface &interface, const Frame &frame);

} // namespace tile::rt
