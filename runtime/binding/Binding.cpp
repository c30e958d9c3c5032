#include "runtime/binding/Binding.h"

#include "runtime/binding/Numbers.h"

#include <algorithm>

namespace tile::rt {
namespace {

Scalar index(int64_t value) { return {DType::I64, static_cast<uint64_t>(value)}; }

/// DLPack has no tf32, and in memory it is an f32.
bool servesAs(DType passed, DType declared) {
  return passed == declared || (passed == DType::F32 && declared == DType::TF32);
}

bool allows(const TypeVariable &variable, DType type) {
  return variable.allowed.empty() || std::ranges::count(variable.allowed, type) > 0;
}

/// " (G = 3, H = 8)"
std::string valuesRead(const Interface &interface, const Frame &frame, const Formula &formula) {
  std::vector<std::string> values;
  SlotSet slots = formula.inputs() & frame.known;
  for (size_t slot = 0; slot < frame.values.size(); ++slot)
    if (slots[slot])
      values.push_back(cat(interface.scope.values[slot], " = ", frame.values[slot]));
  return values.empty() ? "" : cat(" (", join(values), ')');
}

[[noreturn]] void refuseCondition(const Interface &interface, const Frame &frame,
                                  const Interface::Condition &condition, std::string_view more) {
  throw UnmetRequirement(cat(condition.declared.position, ": error: ", interface.entry.name,
                             " requires ", condition.declared.text, ", which is false",
                             valuesRead(interface, frame, condition.formula), more));
}

/// Only `bindAssumed` leaves values unknown.
bool holds(const Interface::Condition &condition, const Frame &frame) {
  return (condition.inputs & ~frame.known).any() || condition.formula.evaluate(frame).asBool();
}

class Binder {
public:
  Binder(const Interface &interface, Frame &frame)
      : interface(interface), ports(interface.ports), frame(frame) {}

  void requireAll() const {
    for (size_t i = 0; i < ports.size(); ++i)
      if (!frame.present[i] && !ports[i].declared.optional && !ports[i].defaultValue &&
          !ports[i].pinned)
        interface.refuse("the argument '", name(i), "' (", ports[i].typeText, ") is missing");
  }

  void bindTypes() {
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].pinned && !frame.present[i]) {
        frame.values[i] = *ports[i].pinned;
        frame.present[i] = true;
      }
    }
    for (size_t variable = 0; variable < frame.types.size(); ++variable) {
      const TypeVariable &declared = interface.entry.types[variable];
      int source = firstOfType(variable);
      DType type = typeFrom(source, declared);
      if (interface.pinnedTypes[variable]) {
        type = *interface.pinnedTypes[variable];
        source = -1;
      }
      if (!allows(declared, type))
        interface.refuse(declared.name, " is ", type,
                         source < 0 ? "" : cat(" in '", name(source), "'"), ", but must be one of ",
                         join(declared.allowed));
      frame.types[variable] = type;
    }
  }

  void bindDimensions() {
    for (auto [slot, extent] : interface.pinnedDimensions)
      frame.set(slot, index(extent));
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!hasTensor(i))
        continue;
      const Tensor &tensor = frame.tensors[i];
      checkTypeAndRank(i);
      for (int axis = 0; axis < tensor.rank; ++axis) {
        int slot = ports[i].shape[axis].slot().value_or(-1);
        if (!interface.isDimension(slot))
          continue;
        if (!frame.known[slot])
          frame.set(slot, index(tensor.shape[axis]));
        else if (frame.values[slot] != index(tensor.shape[axis]))
          interface.refuse(interface.scope.values[slot], " is ", frame.values[slot],
                           originOfDimension(slot), ", but ", tensor.shape[axis], at(i, axis));
      }
    }
  }

  /// Those that only tensors that were left out would have bound.
  void zeroUnboundDimensions() {
    for (int slot = interface.firstDimension; slot < interface.firstTuned; ++slot)
      if (!frame.known[slot])
        frame.set(slot, index(0));
  }

  /// With `partly`, a default that needs an unknown value stays unknown too.
  void bindScalars(bool partly) {
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].isTensor())
        continue;
      if (frame.present[i])
        bindPassedScalar(i);
      else if (ports[i].declared.optional)
        frame.set(i, {ports[i].type.in(frame), 0});
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      const std::optional<Formula> &formula = ports[i].defaultValue;
      if (formula && !frame.present[i] && !(partly && (formula->inputs() & ~frame.known).any()))
        frame.set(i, convert(formula->evaluate(frame), ports[i].type.in(frame)));
    }
  }

  void checkShapes() const {
    for (size_t i = 0; i < ports.size(); ++i) {
      for (int axis = 0; hasTensor(i) && axis < frame.tensors[i].rank; ++axis) {
        const Formula &formula = ports[i].shape[axis];
        if (interface.isDimension(formula.slot().value_or(-1)))
          continue;
        if (int64_t extent = formula.integer(frame); extent != frame.tensors[i].shape[axis])
          interface.refuse("'", name(i), "' is ", frame.tensors[i].str(), ", but must be ",
                           ports[i].typeText, ", with ", extent, " on axis ", axis,
                           valuesRead(interface, frame, formula));
      }
    }
  }

  void checkConditions() const {
    for (const Interface::Condition &condition : interface.conditions)
      if (!holds(condition, frame))
        refuseCondition(interface, frame, condition, "");
  }

  void classifyTensors() {
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!hasTensor(i))
        continue;
      Tensor &tensor = frame.tensors[i];
      frame.classes[i] = classify(tensor, ports[i].isWritten());
      if (frame.classes[i].unitAxis >= 0)
        tensor.strides[frame.classes[i].unitAxis] = 1;
      for (int64_t extent : tensor.extents())
        frame.narrow &= extent <= INT32_MAX;
      if (ports[i].isWritten() && overlapsItself(tensor))
        interface.refuse("'", name(i), "' is written, but overlaps itself: it is ", tensor.str(),
                         " with strides [", join(std::span(tensor.strides, tensor.rank)), "]");
      for (size_t j = 0; j < i; ++j)
        if (hasTensor(j) && (ports[i].isWritten() || ports[j].isWritten()) &&
            tensor.range.meets(frame.tensors[j].range))
          frame.classes[i].mayOverlap = frame.classes[j].mayOverlap = true;
    }
  }

private:
  const std::string &name(int port) const { return ports[port].declared.name; }
  bool hasTensor(int port) const { return frame.present[port] && ports[port].isTensor(); }

  std::string at(int port, int axis) const {
    return cat(" in '", name(port), "' (axis ", axis, " of ", frame.tensors[port].str(), ')');
  }

  std::string originOfDimension(int slot) const {
    if (std::ranges::count(interface.pinnedDimensions, slot, &std::pair<int, int64_t>::first) == 0)
      for (size_t i = 0; i < ports.size(); ++i)
        for (size_t axis = 0; hasTensor(i) && axis < ports[i].shape.size(); ++axis)
          if (ports[i].shape[axis].slot() == slot)
            return at(i, axis);
    return " by its pin";
  }

  /// The argument that binds a type variable: a tensor if there is one, else a scalar, else -1.
  int firstOfType(int variable) const {
    int scalar = -1;
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!frame.present[i] || ports[i].type.variable != variable)
        continue;
      if (ports[i].isTensor())
        return i;
      if (scalar < 0)
        scalar = i;
    }
    return scalar;
  }

  DType typeFrom(int port, const TypeVariable &declared) const {
    if (port >= 0 && ports[port].isTensor()) {
      DType type = frame.tensors[port].type;
      bool meansTf32 = !allows(declared, type) && allows(declared, DType::TF32);
      return meansTf32 && servesAs(type, DType::TF32) ? DType::TF32 : type;
    }
    // A number that meets no tensor is typed as a literal would be.
    DType type =
        port < 0 || frame.values[port].type == DType::F64 ? DType::F32 : frame.values[port].type;
    return allows(declared, type) ? type : declared.allowed.front();
  }

  void checkTypeAndRank(int port) {
    Tensor &tensor = frame.tensors[port];
    DType type = ports[port].type.in(frame);
    int variable = ports[port].type.variable;
    if (tensor.rank != ports[port].shape.size() || (variable < 0 && !servesAs(tensor.type, type)))
      interface.refuse("'", name(port), "' is ", tensor.str(), ", but must be ",
                       ports[port].typeText);
    if (!servesAs(tensor.type, type))
      interface.refuse(interface.scope.types[variable], " is ", type,
                       interface.pinnedTypes[variable]
                           ? " by its pin"
                           : cat(" in '", name(firstOfType(variable)), "'"),
                       ", but ", tensor.type, " in '", name(port), "'");
    tensor.type = type;
  }

  void bindPassedScalar(int port) {
    DType type = ports[port].type.in(frame);
    std::optional<Scalar> value = fitNumber(frame.values[port], type);
    if (!value)
      interface.refuse("'", name(port), "' is ", type, ", which cannot hold ", frame.values[port]);
    if (ports[port].pinned && fitNumber(*ports[port].pinned, type) != value)
      interface.refuse("'", name(port), "' is ", *value, ", but pinned to ", *ports[port].pinned);
    frame.set(port, *value);
  }

  const Interface &interface;
  const std::vector<Interface::Port> &ports;
  Frame &frame;
};

} // namespace

void bindArguments(const Interface &interface, Frame &frame, int smCount) {
  Binder binder(interface, frame);
  frame.set(interface.smCountSlot, index(smCount));
  binder.requireAll();
  binder.bindTypes();
  binder.bindDimensions();
  binder.zeroUnboundDimensions();
  binder.bindScalars(false);
  binder.checkShapes();
  binder.checkConditions();
  binder.classifyTensors();
}

void bindPartly(const Interface &interface, Frame &frame, int smCount) {
  Binder binder(interface, frame);
  if (smCount > 0)
    frame.set(interface.smCountSlot, index(smCount));
  binder.bindTypes();
  binder.bindDimensions();
  binder.bindScalars(true);
}

Tensor inferTensor(const Interface &interface, const Frame &frame, int parameter) {
  const Interface::Port &port = interface.ports[parameter];
  Tensor tensor{0, port.type.in(frame), static_cast<int>(port.shape.size())};
  for (int axis = 0; axis < tensor.rank; ++axis) {
    SlotSet missing = port.shape[axis].inputs() & ~frame.known;
    for (size_t slot = 0; slot < frame.values.size(); ++slot)
      if (missing[slot])
        interface.refuse("the shape of '", port.declared.name, "' (", port.typeText,
                         ") is not known, since no argument or pin gives ",
                         interface.scope.values[slot]);
    tensor.shape[axis] = port.shape[axis].integer(frame);
  }
  if (!tensor.makeContiguous())
    interface.refuse("'", port.declared.name, "' cannot be ", tensor.str());
  return tensor;
}

void bindAssumed(const Interface &interface, Frame &frame, const Assumptions &assumptions) {
  const std::vector<Interface::Port> &ports = interface.ports;
  for (const std::string &name : assumptions.absent)
    if (auto port = interface.scope.tensors.find(name); !port || !ports[*port].declared.optional)
      interface.refuse("there is no optional parameter '", name, "'");
  for (const std::string &name : assumptions.transposed)
    if (auto port = interface.scope.tensors.find(name); !port || ports[*port].shape.size() < 2)
      interface.refuse("there is no tensor '", name, "' with two axes to transpose");
  auto isPassed = [&](const Interface::Port &port) {
    return std::ranges::count(assumptions.absent, port.declared.name) == 0;
  };
  bindPartly(interface, frame, 0);

  SlotSet used;
  for (size_t i = 0; i < ports.size(); ++i) {
    for (const Formula &extent : ports[i].shape)
      used |= isPassed(ports[i]) ? extent.inputs() : SlotSet();
    // A run-time scalar that may be left out is taken to be passed, with any value.
    if (ports[i].declared.kind == Parameter::Kind::Scalar && !ports[i].pinned) {
      frame.known[i] = false;
      frame.present[i] = ports[i].declared.optional && isPassed(ports[i]);
    }
  }
  for (int slot = interface.firstDimension; slot < interface.firstTuned; ++slot)
    if (!used[slot] && !frame.known[slot])
      frame.set(slot, index(0));
  for (size_t slot = 0; slot < frame.values.size(); ++slot)
    if (interface.constants[slot] && !frame.known[slot])
      interface.refuse(interface.scope.values[slot], " is compiled in, so it needs a value: pin ",
                       interface.scope.values[slot], "=...");

  // An extent that no pin gives is taken to be a round number, so that rows stay aligned.
  SlotSet known = frame.known;
  for (size_t slot = 0; slot < frame.values.size(); ++slot)
    if (used[slot] && !known[slot])
      frame.set(slot, index(256));
  uint64_t address = 0;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!ports[i].isTensor() || !isPassed(ports[i]))
      continue;
    Tensor &tensor = frame.tensors[i] = inferTensor(interface, frame, i);
    if (std::ranges::count(assumptions.transposed, ports[i].declared.name)) {
      tensor.strides[tensor.rank - 1] = tensor.shape[tensor.rank - 2];
      tensor.strides[tensor.rank - 2] = 1;
    }
    tensor.address = address / 256 * 256 + 256;
    tensor.settle();
    address = tensor.range.end;
    frame.present[i] = true;
  }
  frame.known = known;

  Binder binder(interface, frame);
  binder.checkConditions();
  binder.classifyTensors();
}

bool writesNothing(const Interface &interface, const Frame &frame) {
  bool anyWritten = false;
  for (size_t i = 0; i < interface.ports.size(); ++i) {
    if (!frame.present[i] || !interface.ports[i].isWritten())
      continue;
    if (!frame.tensors[i].empty())
      return false;
    anyWritten = true;
  }
  return anyWritten;
}

void setTuned(const Interface &interface, Frame &frame, std::span<const Scalar> values) {
  for (size_t i = 0; i < values.size(); ++i)
    frame.set(interface.firstTuned + i, values[i]);
}

const Interface::Condition *prunedBy(const Interface &interface, Frame &frame,
                                     const Combination &combination) {
  setTuned(interface, frame, combination.values);
  for (const Interface::Condition &condition : interface.tunedConditions)
    if (!holds(condition, frame))
      return &condition;
  return nullptr;
}

std::vector<const Combination *> viableCombinations(const Interface &interface, Frame &frame) {
  std::vector<const Combination *> viable;
  for (const Combination &combination : interface.combinations)
    if (!prunedBy(interface, frame, combination))
      viable.push_back(&combination);
  if (viable.empty())
    refuseCondition(interface, frame, *prunedBy(interface, frame, interface.combinations.front()),
                    interface.combinations.size() > 1
                        ? ", and no other candidate meets the requirements either"
                        : "");
  return viable;
}

int64_t gridPoints(const Interface &interface, const Frame &frame) {
  int64_t points = 1;
  for (const Formula &axis : interface.grid)
    if (__builtin_mul_overflow(points, std::max<int64_t>(axis.integer(frame), 0), &points))
      points = INT64_MAX;
  return points;
}

Specialization specialize(const Interface &interface, const Frame &frame, bool check) {
  Specialization result{.entry = interface.entry.name, .narrow = frame.narrow, .check = check};
  for (size_t variable = 0; variable < frame.types.size(); ++variable)
    result.types[interface.scope.types[variable]] = frame.types[variable];
  for (int slot = 0; slot < interface.firstTuned; ++slot)
    if (interface.constants[slot])
      result.constants[interface.scope.values[slot]] = frame.values[slot];
  for (size_t i = 0; i < interface.ports.size(); ++i) {
    const Parameter &parameter = interface.ports[i].declared;
    if (!frame.present[i] && parameter.optional)
      result.absent.push_back(parameter.name);
    else if (interface.ports[i].isTensor())
      result.tensors[parameter.name] = frame.classes[i];
  }
  return result;
}

std::string describeArguments(const Interface &interface, const Frame &frame) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < interface.ports.size(); ++i) {
    const std::string &name = interface.ports[i].declared.name;
    if (interface.ports[i].isTensor() && frame.present[i])
      parts.push_back(cat(name, ": ", frame.tensors[i].str()));
    else if (interface.constants[i])
      parts.push_back(cat(name, '=', frame.values[i]));
  }
  return join(parts);
}

} // namespace tile::rt
