#include "runtime/binding/Formula.h"

#include <algorithm>

namespace tile::rt {

int Names::add(const std::string &name) {
  names.push_back(name);
  return names.size() - 1;
}

std::optional<int> Names::find(std::string_view name) const {
  auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional<int>(found - names.begin());
}

int Names::at(std::string_view name) const {
  if (std::optional<int> index = find(name))
    return *index;
  fail(TILE_ERROR_INTERNAL, "the compiler refers to '", name, "', which the signature lacks");
}

Formula::Formula(const Expr &expr, const Scope &scope)
    : expr(&expr), type(expr.type, scope), operands(resolve(expr.operands, scope)) {
  if (expr.kind == Expr::Kind::Name)
    index = scope.values.at(expr.name);
  else if (expr.kind == Expr::Kind::Present)
    index = scope.tensors.at(expr.name);
  else if (expr.kind == Expr::Kind::IsType)
    index = scope.types.at(expr.name);
  else if (expr.kind == Expr::Kind::Apply && operands.size() != arity(expr.fn))
    fail(TILE_ERROR_INTERNAL, "the signature gives '", nameOf(expr.fn), "' ", operands.size(),
         " operands");
}

Scalar Formula::evaluate(const Frame &frame) const {
  switch (expr->kind) {
  case Expr::Kind::Literal:
    return convert(expr->literal, type.in(frame));
  case Expr::Kind::Name:
    if (!frame.known[index])
      fail(TILE_ERROR_ARGUMENT, "'", expr->name, "' has no value yet");
    return frame.values[index];
  case Expr::Kind::Present:
    return Scalar::fromBool(frame.present[index]);
  case Expr::Kind::IsType:
    return Scalar::fromBool(frame.types[index] == expr->literal.type);
  case Expr::Kind::Apply:
    break;
  }
  if (expr->fn == Fn::Select)
    return operands[operands[0].evaluate(frame).asBool() ? 1 : 2].evaluate(frame);
  Scalar values[3];
  for (size_t i = 0; i < operands.size(); ++i)
    values[i] = operands[i].evaluate(frame);
  return apply(expr->fn, type.in(frame), {values, operands.size()});
}

SlotSet Formula::inputs() const {
  SlotSet slots;
  if (expr->kind == Expr::Kind::Name)
    slots[index] = true;
  for (const Formula &operand : operands)
    slots |= operand.inputs();
  return slots;
}

std::string Formula::str() const {
  if (expr->kind == Expr::Kind::Literal)
    return expr->literal.str();
  if (expr->kind == Expr::Kind::Name)
    return expr->name;
  if (expr->kind == Expr::Kind::Present)
    return cat("present(", expr->name, ')');
  if (expr->kind == Expr::Kind::IsType)
    return cat(expr->name, " == ", expr->literal.type);
  if (expr->fn == Fn::Cast)
    return operands[0].str();

  constexpr std::pair<Fn, std::string_view> infixes[] = {{Fn::Add, " + "},
                                                         {Fn::Sub, " - "},
                                                         {Fn::Mul, " * "},
                                                         {Fn::FloorDiv, " // "},
                                                         {Fn::Mod, " % "}};
  for (auto [fn, sign] : infixes)
    if (fn == expr->fn)
      return join(operands, sign, [](const Formula &operand) {
        return operand.operands.empty() ? operand.str() : cat('(', operand.str(), ')');
      });
  return cat(nameOf(expr->fn), '(', join(operands, ", ", std::mem_fn(&Formula::str)), ')');
}

std::vector<Formula> resolve(const std::vector<Expr> &exprs, const Scope &scope) {
  std::vector<Formula> formulas;
  formulas.reserve(exprs.size());
  for (const Expr &expr : exprs)
    formulas.emplace_back(expr, scope);
  return formulas;
}

} // namespace tile::rt
