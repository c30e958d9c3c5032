#include "compiler/lsp/Hover.h"

#include "compiler/frontend/check/Describe.h"
#include "compiler/frontend/check/Names.h"
#include "compiler/frontend/evaluator/Builtins.h"

#include "llvm/ADT/StringExtras.h"

namespace tile::lsp {
namespace {

using namespace frontend;
using Kind = Value::Kind;
using Syntax = ast::Expression::Kind;

std::string typeText(TypeSet type) {
  return type.variableName().empty() ? type.str() : std::string(type.variableName());
}

/// Says of a value what a type annotation would. With `tuned`, the default tuning's extents.
std::string annotation(Context &context, const Value &value, bool tuned) {
  auto shape = [&](const Extents &extents) {
    return str(tuned ? context.tuned(extents) : extents);
  };
  std::vector<std::string> items;
  Extents extents;
  for (const Value &item : value.items) {
    items.push_back(annotation(context, item, tuned));
    extents.push_back(item.term);
  }
  switch (value.kind) {
  case Kind::Tile:
    if (value.isLiteral)
      return value.str();
    if (!value.isScalar())
      return typeText(value.type) + shape(value.shape);
    return typeText(value.type) + (value.constant() && value.term->stage == Stage::Static
                                       ? " = " + value.term->str()
                                       : "");
  case Kind::Tensor:
    return "tensor " + typeText(value.type) + shape(extents);
  case Kind::Span:
    return "span" + shape(value.shape);
  case Kind::Tuple:
    return "(" + llvm::join(items, ", ") + ")";
  case Kind::List:
    return shape(extents);
  case Kind::Type:
    return "type " + value.type.str();
  default:
    return value.str();
  }
}

std::string subjectOf(const Token &token, Syntax syntax) {
  std::string text(token.text);
  if (token.kind != Token::Kind::Word)
    return "result";
  return syntax == Syntax::Call ? text + "(...)" : syntax == Syntax::Index ? text + "[...]" : text;
}

std::string signatureOf(const Builtin &builtin) {
  std::vector<std::string> parameters;
  for (const Formal &formal : builtin.formals())
    parameters.push_back(std::string(formal.name) + (formal.required ? "" : "?"));
  return "fn " + std::string(builtin.name) + "(" + llvm::join(parameters, ", ") + ")";
}

} // namespace

std::string describeToken(const Program &program, const Token &token) {
  constexpr size_t mostLines = 12;
  std::vector<std::string> lines;
  if (std::optional<NameUse> use = findName(program, token.position); use && !use->local) {
    if (use->declaration)
      lines.emplace_back(use->declaration->heading);
    else if (const Builtin *builtin = findBuiltin(use->name))
      lines.push_back(signatureOf(*builtin));
  }

  auto observe = [&](Context &context, Position position, Syntax syntax, const Value &value) {
    if (position != token.position || value.is(Kind::Declared) || value.is(Kind::Builtin) ||
        value.is(Kind::String) || value.is(Kind::Whole) || lines.size() >= mostLines)
      return;
    std::string plain = annotation(context, value, false);
    std::string tuned = annotation(context, value, true);
    std::string line = subjectOf(token, syntax) + ": " + plain;
    if (tuned != plain)
      line += "  # " + tuned + " in the default tuning";
    if (!llvm::is_contained(lines, line))
      lines.push_back(line);
  };
  // The statements that parse are worth checking even if others do not.
  std::vector<Report> ignored;
  describe(program, ignored, observe);
  return lines.empty() ? "" : "```tile\n" + llvm::join(lines, "\n") + "\n```";
}

} // namespace tile::lsp
