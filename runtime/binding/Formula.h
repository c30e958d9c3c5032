// An `Expr` whose names have become slots of a `Frame`, so that a launch looks up no string.
#pragma once

#include "runtime/binding/Frame.h"

namespace tile::rt {

/// Names, numbered in the order in which they were added.
class Names {
public:
  int add(const std::string &name);
  std::optional<int> find(std::string_view name) const;
  /// For a name that the compiler has promised.
  int at(std::string_view name) const;

  const std::string &operator[](int index) const { return names[index]; }
  size_t size() const { return names.size(); }

private:
  std::vector<std::string> names;
};

struct Scope {
  Names values;
  Names tensors;
  Names types;
};

struct TypeSlot {
  TypeSlot() = default;
  TypeSlot(const TypeRef &type, const Scope &scope)
      : fixed(type.fixed), variable(type.variable.empty() ? -1 : scope.types.at(type.variable)) {}

  DType in(const Frame &frame) const { return variable < 0 ? fixed : frame.types[variable]; }

  DType fixed = DType::I64;
  int variable = -1;
};

class Formula {
public:
  /// `expr` must outlive it.
  Formula(const Expr &expr, const Scope &scope);

  Scalar evaluate(const Frame &frame) const;
  int64_t integer(const Frame &frame) const { return evaluate(frame).asInt(); }

  /// The slots that it may read.
  SlotSet inputs() const;
  /// Its slot, if it is a lone name.
  std::optional<int> slot() const {
    return expr->kind == Expr::Kind::Name ? std::optional(index) : std::nullopt;
  }
  /// Much as it was written.
  std::string str() const;

private:
  const Expr *expr;
  TypeSlot type;
  int index = -1; ///< Of the value, parameter or type variable that `expr` names.
  std::vector<Formula> operands;
};

std::vector<Formula> resolve(const std::vector<Expr> &exprs, const Scope &scope);

} // namespace tile::rt
