#include "compiler/frontend/values/Value.h"

namespace tile::frontend {

Value Value::of(Kind kind, std::vector<Value> items) {
  Value value;
  value.kind = kind;
  value.items = std::move(items);
  return value;
}

Value Value::ofType(TypeSet type) {
  Value value = of(Kind::Type);
  value.type = type;
  return value;
}

Value Value::ofTerm(const Term *term) {
  Value value = of(Kind::Tile);
  value.type = term->type;
  value.term = term;
  return value;
}

std::optional<bool> Value::decided() const {
  if (!constant() || term->stage != Stage::Static)
    return std::nullopt;
  return term->value.asBool();
}

llvm::SmallVector<Value *> Value::leaves() {
  if (kind == Kind::Tile)
    return {this};
  llvm::SmallVector<Value *> all;
  if (kind != Kind::Tensor)
    for (Value &item : items)
      all.append(item.leaves());
  return all;
}

std::string Value::str() const {
  switch (kind) {
  case Kind::Tile:
    if (isLiteral) {
      std::string text = term->str();
      bool looksWhole = text.find_first_not_of("-0123456789") == std::string::npos;
      return "the literal " + text + (type.known() == DType::F64 && looksWhole ? ".0" : "");
    }
    return type.str() + (shape.empty() ? "" : frontend::str(shape));
  case Kind::Tensor:
    // A host numbers its views and scratch tensors.
    return "the tensor " + quoted(name.substr(0, name.find('#')));
  case Kind::Absent:
    return quoted(name) + ", which was left out";
  case Kind::Span:
    return "a span of " + shape.front()->str() + (items.size() > 1 ? " with" : " without") +
           " a limit";
  case Kind::Range:
    return "a range";
  case Kind::Tiles:
    return "tiles(...)";
  case Kind::Tuple:
    return "a tuple of " + std::to_string(items.size());
  case Kind::List:
    return "a list of " + std::to_string(items.size());
  case Kind::Type:
    return "the type " + type.str();
  case Kind::String:
    return "a string";
  case Kind::Declared:
  case Kind::Builtin:
    return (declaration && declaration->isEntry() ? "the entry point " : "the function ") +
           quoted(name);
  case Kind::Whole:
    return "':'";
  case Kind::New:
    return "'new'";
  default:
    return "no value";
  }
}

std::string str(const Extents &shape) {
  std::string text;
  for (const Term *extent : shape)
    text += (text.empty() ? "" : ", ") + extent->str();
  return "[" + text + "]";
}

} // namespace tile::frontend
