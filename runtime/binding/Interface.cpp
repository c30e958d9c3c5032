#include "runtime/binding/Interface.h"

#include "runtime/binding/Numbers.h"

namespace tile::rt {
namespace {

Interface::Port resolvePort(const Parameter &parameter, const Scope &scope) {
  Interface::Port port{parameter, {parameter.type, scope}, resolve(parameter.shape, scope)};
  if (parameter.defaultValue)
    port.defaultValue.emplace(*parameter.defaultValue, scope);
  port.typeText = port.type.variable < 0 ? cat(parameter.type.fixed) : parameter.type.variable;
  if (port.isTensor())
    port.typeText += cat('[', join(port.shape, ", ", std::mem_fn(&Formula::str)), ']');
  return port;
}

Scalar anyNumber(const Interface &interface, const Pins::value_type &pin) {
  if (std::optional<Scalar> number = parseNumber(pin.second))
    return *number;
  interface.refuse(pin.first, " needs a number, true or false, not '", pin.second, "'");
}

} // namespace

void addPin(Pins &pins, std::string_view text) {
  size_t sign = text.find('=');
  std::string name(trim(text.substr(0, sign)));
  if (sign == std::string_view::npos || name.empty())
    fail(TILE_ERROR_ARGUMENT, "the pin '", text, "' is not of the form NAME=VALUE");
  pins[name] = trim(text.substr(sign + 1));
}

Scalar pinnedNumber(const Interface &interface, const Pins::value_type &pin, DType type) {
  if (std::optional<Scalar> value = fitNumber(anyNumber(interface, pin), type))
    return *value;
  interface.refuse(pin.first, " is ", type, ", which cannot hold ", pin.second);
}

Interface::Interface(const Entry &entry, Pins pins) : entry(entry), otherPins(std::move(pins)) {
  if (entry.parameters.size() > maxParameters ||
      entry.parameters.size() + entry.dimensions.size() + entry.tunables.size() >= maxSlots)
    fail(TILE_ERROR_SOURCE, entry.position, ": error: an entry point may have up to ",
         maxParameters, " parameters, and ", maxSlots, " names in all");
  for (const TypeVariable &variable : entry.types)
    scope.types.add(variable.name);
  for (const Parameter &parameter : entry.parameters) {
    scope.tensors.add(parameter.name);
    constants[scope.values.add(parameter.name)] = parameter.kind == Parameter::Kind::Constant;
  }
  firstDimension = scope.values.size();
  for (const Dimension &dimension : entry.dimensions)
    constants[scope.values.add(dimension.name)] = dimension.compiledIn;
  firstTuned = scope.values.size();
  SlotSet tuned;
  for (const Tunable &tunable : entry.tunables)
    tuned[scope.values.add(tunable.name)] = true;
  smCountSlot = scope.values.add(std::string(smCountName));

  for (const Parameter &parameter : entry.parameters)
    ports.push_back(resolvePort(parameter, scope));
  for (const Requirement &requirement : entry.requirements) {
    Formula formula(requirement.condition, scope);
    SlotSet inputs = formula.inputs();
    bool prunes = (inputs & tuned).any();
    prunesAtLaunch |= prunes && (inputs & ~(tuned | constants)).any();
    (prunes ? tunedConditions : conditions).push_back({requirement, std::move(formula), inputs});
  }
  grid = resolve(entry.grid, scope);

  std::vector<Tunable> tunables = entry.tunables;
  takePins(tunables);
  combine(tunables);
}

void Interface::takePins(std::vector<Tunable> &tunables) {
  pinnedTypes.resize(entry.types.size());
  std::erase_if(otherPins, [&](const Pins::value_type &pin) {
    if (std::optional<int> variable = scope.types.find(pin.first)) {
      pinnedTypes[*variable] = parseDType(pin.second);
      if (!pinnedTypes[*variable])
        refuse(pin.first, " needs a type such as f32 or bf16, not '", pin.second, "'");
      return true;
    }
    int slot = scope.values.find(pin.first).value_or(smCountSlot);
    if (slot == smCountSlot)
      return false;
    if (slot >= firstTuned) {
      std::vector<Scalar> &values = tunables[slot - firstTuned].values;
      values = {pinnedNumber(*this, pin, values.at(0).type)};
    } else if (slot >= firstDimension) {
      pinnedDimensions.emplace_back(slot, pinnedNumber(*this, pin, DType::I64).asInt());
      if (pinnedDimensions.back().second < 0)
        refuse("the dimension ", pin.first, " cannot be ", pin.second);
    } else if (ports[slot].isTensor()) {
      refuse("'", pin.first, "' is a tensor, and cannot be pinned");
    } else {
      ports[slot].pinned = anyNumber(*this, pin);
    }
    return true;
  });
}

void Interface::combine(const std::vector<Tunable> &tunables) {
  combinations.resize(1);
  for (const Tunable &tunable : tunables) {
    if (tunable.values.empty() || combinations.size() * tunable.values.size() > maxCombinations)
      fail(TILE_ERROR_SOURCE, entry.position, ": error: a `tune` clause may have from 1 to ",
           maxCombinations, " combinations");
    for (const Combination &shorter : std::exchange(combinations, {})) {
      for (size_t i = 0; i < tunable.values.size(); ++i) {
        Combination &longer = combinations.emplace_back(shorter);
        longer.values.push_back(tunable.values[i]);
        longer.rank += i;
      }
    }
  }
}

void Interface::open(Frame &frame) const {
  frame.tensors.resize(ports.size());
  frame.classes.resize(ports.size());
  frame.values.resize(scope.values.size());
  frame.types.resize(scope.types.size());
}

} // namespace tile::rt
