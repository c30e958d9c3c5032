#include "compiler/frontend/values/TypeSet.h"

#include <bit>
#include <cmath>

namespace tile::frontend {

TypeSet TypeSet::ofVariable(std::string_view name, const std::vector<DType> &allowed) {
  TypeSet set;
  set.variable = name;
  set.members = allowed.empty() ? (1U << dtypeCount) - 1 : 0;
  for (DType type : allowed)
    set.members |= TypeSet(type).members;
  return set;
}

std::optional<DType> TypeSet::known() const {
  if (!std::has_single_bit(members))
    return std::nullopt;
  return static_cast<DType>(std::countr_zero(members));
}

llvm::SmallVector<DType, dtypeCount> TypeSet::candidates() const {
  llvm::SmallVector<DType, dtypeCount> types;
  for (uint32_t rest = members; rest != 0; rest &= rest - 1)
    types.push_back(static_cast<DType>(std::countr_zero(rest)));
  return types;
}

std::optional<TypeRef> TypeSet::reference() const {
  if (!variable.empty())
    return TypeRef{DType::I64, std::string(variable)};
  if (std::optional<DType> type = known())
    return TypeRef{*type, ""};
  return std::nullopt;
}

std::string TypeSet::str() const {
  std::string list;
  for (DType type : candidates())
    list.append(list.empty() ? "" : " or ").append(nameOf(type));
  if (known())
    return list;
  bool few = std::popcount(members) <= 4;
  if (variable.empty())
    return few ? "(" + list + ")" : "(one of several types)";
  return std::string(variable) + (few ? " (" + list + ")" : "");
}

TypeSet TypeSet::map(Rule rule) const {
  return map(*this, DType::Bool, [&](DType type, DType) { return rule(type); });
}

TypeSet TypeSet::filter(llvm::function_ref<bool(DType)> keep) const {
  return map([&](DType type) { return keep(type) ? std::optional(type) : std::nullopt; });
}

TypeSet TypeSet::map(TypeSet left, TypeSet right, PairRule rule) {
  bool tied = !left.variable.empty() && left.variable == right.variable;
  bool followsLeft = !left.variable.empty();
  bool followsRight = !right.variable.empty();
  TypeSet result;
  for (DType a : left.candidates()) {
    for (DType b : right.candidates()) {
      std::optional<DType> type = tied && a != b ? std::nullopt : rule(a, b);
      if (!type)
        continue;
      result.members |= TypeSet(*type).members;
      followsLeft &= type == a;
      followsRight &= type == b;
    }
  }
  if (!result.known() && (followsLeft || followsRight))
    result.variable = followsLeft ? left.variable : right.variable;
  return result;
}

TypeSet TypeSet::either(TypeSet left, TypeSet right) {
  left.members |= right.members;
  if (left.variable != right.variable)
    left.variable = {};
  return left;
}

bool TypeSet::sameAs(TypeSet other) const {
  return (known() && known() == other.known()) || (!variable.empty() && variable == other.variable);
}

std::optional<DType> promote(DType left, DType right) {
  if (left == right || right == DType::Bool)
    return left;
  if (left == DType::Bool)
    return right;
  if (isInteger(left) && isInteger(right)) {
    if (isSigned(left) != isSigned(right))
      return std::nullopt;
    return std::max(left, right);
  }
  if (isInteger(left) || isInteger(right))
    return left == DType::F64 || right == DType::F64 ? DType::F64 : DType::F32;
  if (byteWidth(left) != byteWidth(right))
    return byteWidth(left) > byteWidth(right) ? left : right;
  return byteWidth(left) == 4 ? std::optional(DType::F32) : std::nullopt;
}

bool widens(DType from, DType to) { return promote(from, to) == to; }

DType sumType(DType type) {
  if (isHalf(type))
    return DType::F32;
  return isFloat(type) || type == DType::U64 ? type : DType::I64;
}

std::optional<Scalar> fitLiteral(Scalar literal, DType type) {
  Scalar converted = convert(literal, type);
  double value = literal.asDouble();
  if (!isFloat(type)) {
    bool exact = !isFloat(literal.type) && converted.bits == literal.bits &&
                 (converted.asDouble() < 0) == (value < 0);
    return exact ? std::optional(converted) : std::nullopt;
  }
  // Conversions to fp8 saturate, which would hide an overflow and lose e5m2's infinity.
  if (type == DType::E5M2 && std::isinf(value))
    return Scalar{type, converted.bits + 1};
  bool overflows = isFp8(type) ? std::fabs(value) > (type == DType::E4M3 ? 464 : 61439)
                               : std::isinf(converted.asDouble()) && !std::isinf(value);
  return overflows ? std::nullopt : std::optional(converted);
}

} // namespace tile::frontend
