// An element type that may depend on the arguments, and the language's rules for mixing types.
#pragma once

#include "protocol/Expr.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace tile::frontend {

/// The types that something can have. With bindings there is always exactly one. An operation is
/// refused only if it suits none of them, which leaves the set empty.
class TypeSet {
public:
  TypeSet() = default;
  TypeSet(DType type) : members(1U << static_cast<int>(type)) {}
  /// No `allowed` types allows all.
  static TypeSet ofVariable(std::string_view name, const std::vector<DType> &allowed);

  bool empty() const { return members == 0; }
  std::optional<DType> known() const;
  bool contains(DType type) const { return (members & TypeSet(type).members) != 0; }
  bool overlaps(TypeSet other) const { return (members & other.members) != 0; }
  llvm::SmallVector<DType, dtypeCount> candidates() const;
  std::string_view variableName() const { return variable; }
  /// How the runtime can name it, if it is fixed or a type variable.
  std::optional<TypeRef> reference() const;
  std::string str() const;

  using Rule = llvm::function_ref<std::optional<DType>(DType)>;
  using PairRule = llvm::function_ref<std::optional<DType>(DType, DType)>;
  TypeSet map(Rule rule) const;
  TypeSet filter(llvm::function_ref<bool(DType)> keep) const;
  static TypeSet map(TypeSet left, TypeSet right, PairRule rule);
  static TypeSet either(TypeSet left, TypeSet right);

  /// Whether the two are the same type under every binding.
  bool sameAs(TypeSet other) const;

private:
  uint32_t members = 0;
  /// The type variable that this always equals, if there is one.
  std::string_view variable;
};

/// The type that two operands meet in, unless they need a cast.
std::optional<DType> promote(DType left, DType right);
/// Whether a store or an assignment converts without a cast.
bool widens(DType from, DType to);
/// The type of sums and products.
DType sumType(DType type);
/// A literal as `type`, if it fits.
std::optional<Scalar> fitLiteral(Scalar literal, DType type);

} // namespace tile::frontend
