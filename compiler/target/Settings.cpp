#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {
namespace {

NamedAttrList dictionary(Operation *op, StringRef name) {
  auto attribute = op->getAttrOfType<DictionaryAttr>(name);
  return attribute ? NamedAttrList(attribute) : NamedAttrList();
}

void setEntry(Operation *op, StringRef name, StringRef key, Attribute value) {
  NamedAttrList entries = dictionary(op, name);
  entries.set(key, value);
  op->setAttr(name, entries.getDictionary(op->getContext()));
}

} // namespace

Settings::Settings(Operation *op)
    : kernel(isa<KernelOp>(op) ? cast<KernelOp>(op) : op->getParentOfType<KernelOp>()) {}

const Target &Settings::target() const {
  auto name = kernel->getAttrOfType<StringAttr>("target");
  const Target *target = name ? findTarget(name.getValue()) : nullptr;
  return target ? *target : *findTarget("sm_90a");
}

void Settings::setTarget(const Target &target) {
  kernel->setAttr("target", StringAttr::get(kernel.getContext(), StringRef(target.name)));
}

std::optional<int64_t> Settings::knob(StringRef name) const {
  auto value = dyn_cast_if_present<IntegerAttr>(dictionary(kernel, "knobs").get(name));
  return value ? std::optional(value.getInt()) : std::nullopt;
}

Knobs Settings::knobs() const {
  Knobs knobs;
  for (NamedAttribute entry : dictionary(kernel, "knobs"))
    knobs[entry.getName().str()] = cast<IntegerAttr>(entry.getValue()).getInt();
  return knobs;
}

void Settings::setKnob(StringRef name, int64_t value) {
  setEntry(kernel, "knobs", name, Builder(kernel).getI64IntegerAttr(value));
}

int64_t Settings::decide(StringRef name, int64_t preferred, ArrayRef<int64_t> alternatives) {
  if (std::optional<int64_t> pinned = knob(name))
    return *pinned;
  setKnob(name, preferred);
  SmallVector<int64_t> others;
  for (int64_t value : alternatives)
    if (value != preferred && !llvm::is_contained(others, value))
      others.push_back(value);
  if (!others.empty())
    setEntry(kernel, "alternatives", name, Builder(kernel).getDenseI64ArrayAttr(others));
  return preferred;
}

std::vector<Knobs> Settings::alternatives() const {
  std::vector<Knobs> list;
  NamedAttrList proposals = dictionary(kernel, "alternatives");
  for (const KnobRange &knob : knobRanges)
    if (Attribute values = proposals.get(knob.name))
      for (int64_t value : cast<DenseI64ArrayAttr>(values).asArrayRef())
        list.push_back({{std::string(knob.name), value}});
  return list;
}

int64_t Settings::producerWarps() const {
  return kernel.getOps<RolesOp>().empty() ? 0 : warpsPerGroup;
}

int64_t Settings::warpsAt(Operation *op) const {
  return isInProducer(op) ? warpsPerGroup : warps();
}

int64_t Settings::number(StringRef name, int64_t otherwise) const {
  auto value = kernel->getAttrOfType<IntegerAttr>(name);
  return value ? value.getInt() : otherwise;
}

void Settings::setNumber(StringRef name, int64_t value) {
  kernel->setAttr(name, Builder(kernel).getI64IntegerAttr(value));
}

} // namespace tile
