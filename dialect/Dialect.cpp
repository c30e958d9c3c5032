// Registration of the dialect, and the parts of its syntax that TableGen does not write.
#include "dialect/Ops.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace tile {
namespace {

using Operands = SmallVectorImpl<OpAsmParser::UnresolvedOperand>;

ParseResult parseFn(OpAsmParser &parser, IntegerAttr &attribute) {
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  std::optional<Fn> fn = tile::parseFn(name);
  if (!fn)
    return parser.emitError(parser.getCurrentLocation(), "unknown function '") << name << "'";
  attribute = parser.getBuilder().getI32IntegerAttr(static_cast<int>(*fn));
  return success();
}

void printFn(OpAsmPrinter &printer, Operation *, IntegerAttr attribute) {
  printer << StringRef(nameOf(static_cast<Fn>(attribute.getInt())));
}

ParseResult parseIndices(OpAsmParser &parser, Operands &indices, SmallVectorImpl<Type> &types,
                         Operands &limits, DenseI64ArrayAttr &alongAttribute) {
  SmallVector<int64_t> along;
  auto parseOne = [&]() -> ParseResult {
    Type &type = types.emplace_back(parser.getBuilder().getI64Type());
    int64_t &axis = along.emplace_back(-1);
    if (parser.parseOperand(indices.emplace_back()))
      return failure();
    if (succeeded(parser.parseOptionalKeyword("to")))
      return failure(parser.parseOperand(limits.emplace_back()) || parser.parseKeyword("along") ||
                     parser.parseInteger(axis));
    return succeeded(parser.parseOptionalColon()) ? parser.parseType(type) : success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseOne))
    return failure();
  alongAttribute = parser.getBuilder().getDenseI64ArrayAttr(along);
  return success();
}

void printIndices(OpAsmPrinter &printer, Operation *, ValueRange indices, TypeRange,
                  ValueRange limits, DenseI64ArrayAttr along) {
  printer << '[';
  llvm::interleaveComma(zipIndices(indices, limits, along), printer, [&](const AxisIndex &axis) {
    printer << axis.index;
    if (axis.isSpan())
      printer << " to " << axis.limit << " along " << axis.along;
    else if (axis.isGather())
      printer << " : " << axis.index.getType();
  });
  printer << ']';
}

/// Layouts are long and few, so the printer names each once.
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &stream) const override {
    if (!isa<LayoutAttr>(attribute))
      return AliasResult::NoAlias;
    stream << "layout";
    return AliasResult::FinalAlias;
  }
};

} // namespace

static llvm::hash_code hash_value(const Layout &layout) { return llvm::hash_value(layout.str()); }

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  std::string text;
  if (parser.parseLess() || parser.parseString(&text) || parser.parseGreater())
    return {};
  std::optional<Layout> layout = Layout::parse(text);
  if (!layout)
    parser.emitError(parser.getNameLoc(), "malformed layout");
  return layout ? get(parser.getContext(), *layout) : Attribute();
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<\"" << getLayout().str() << "\">";
}

} // namespace tile

#include "dialect/Dialect.cpp.inc"
#include "dialect/Enums.cpp.inc"
#include "dialect/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/AttrDefs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/TypeDefs.cpp.inc"

#define GET_OP_CLASSES
#include "dialect/Ops.cpp.inc"

void tile::TileDialect::initialize() {
  addInterfaces<LayoutAliases>();
  addAttributes<LayoutAttr>();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/TypeDefs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/Ops.cpp.inc"
      >();
}

Operation *tile::TileDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                                  Location location) {
  if (!isElementType(type))
    return nullptr;
  return ConstantOp::create(builder, location, type, cast<TypedAttr>(value));
}
