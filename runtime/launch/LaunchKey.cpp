#include "runtime/launch/LaunchKey.h"

#include "runtime/binding/Binding.h"

#include <bit>

namespace tile::rt {
namespace {

uint64_t wordOf(const TensorClass &tensor) {
  return (tensor.unitAxis + 1) << 8 | tensor.alignment << 2 | tensor.mappable << 1 |
         tensor.mayOverlap;
}

/// Calls `word(value, cause, what, name)` for each word of the key, the weightiest cause first.
template <typename Visit>
void visitKey(const Interface &interface, Frame &frame, uint64_t device, Visit word) {
  const Names &names = interface.scope.values;
  word(device, Counter::MissDevice, "the CUDA context", std::string_view());
  for (size_t i = 0; i < frame.types.size(); ++i)
    word(static_cast<uint64_t>(frame.types[i]), Counter::MissType, "the type ",
         interface.scope.types[i]);
  for (int slot = 0; slot < interface.firstTuned; ++slot) {
    if (slot < interface.firstDimension && interface.ports[slot].declared.optional)
      word(frame.present[slot], Counter::MissConstant, "the presence of ", names[slot]);
    if (interface.constants[slot])
      word(frame.values[slot].bits, Counter::MissConstant, "the compiled-in value of ",
           names[slot]);
  }
  for (size_t i = 0; i < interface.ports.size(); ++i)
    if (interface.ports[i].isTensor())
      word(frame.present[i] ? wordOf(frame.classes[i]) : 0, Counter::MissLayout,
           "the strides, alignment or overlap of ", names[i]);
  word(frame.narrow, Counter::MissShape, "whether extents fit in 31 bits", std::string_view());
  for (int slot = interface.firstDimension; slot < interface.firstTuned; ++slot)
    if (!interface.constants[slot])
      word(bucketOf(frame.values[slot].bits), Counter::MissShape, "the bucket of ", names[slot]);

  uint64_t pruned = 0;
  for (size_t i = 0; interface.prunesAtLaunch && i < interface.combinations.size(); ++i) {
    pruned = pruned << 1 | (prunedBy(interface, frame, interface.combinations[i]) != nullptr);
    if (i % 64 == 63 || i + 1 == interface.combinations.size())
      word(pruned, Counter::MissShape, "which candidates meet the requirements",
           std::string_view());
  }
}

} // namespace

int bucketOf(int64_t extent) {
  return extent == 0 ? 0 : 1 + std::bit_width(static_cast<uint64_t>(extent - 1));
}

void makeLaunchKey(const Interface &interface, Frame &frame, uint64_t device, LaunchKey &key) {
  visitKey(interface, frame, device,
           [&](uint64_t value, Counter, const char *, std::string_view) { key.push(value); });
}

Miss explainMiss(const Interface &interface, Frame &frame, uint64_t device,
                 std::span<const uint64_t> earlier) {
  Miss miss{Counter::MissFirst, "the first launch"};
  if (earlier.empty())
    return miss;
  std::vector<std::string> changes;
  size_t index = 0;
  visitKey(interface, frame, device,
           [&](uint64_t value, Counter cause, const char *what, std::string_view name) {
             if (value == earlier[index++])
               return;
             if (changes.empty())
               miss.cause = cause;
             changes.push_back(cat(what, name));
           });
  miss.text = "a change in " + join(changes, "; ");
  return miss;
}

} // namespace tile::rt
