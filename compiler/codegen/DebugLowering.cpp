// `print` and `assert`, through the two functions that the driver links into any kernel.
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/ScalarMath.h"

using namespace mlir;

namespace tile {
namespace {

Reg stringConstant(Emitter &e, StringRef text) {
  return e.CreateAddrSpaceCast(e.CreateGlobalString(text, "text", /*AddressSpace=*/1),
                               e.getPtrTy());
}

/// One call of the device's `printf`.
class Line {
public:
  explicit Line(Emitter &e) : e(e) {}

  void addText(StringRef text) {
    for (char letter : text)
      format.append(letter == '%' ? 2 : 1, letter);
  }

  void addValue(Reg value, DType type) {
    if (type == DType::Bool) {
      format += "%s";
      arguments.push_back(e.choose(value, stringConstant(e, "true"), stringConstant(e, "false")));
      return;
    }
    DType wide = isFloat(type) ? DType::F64 : isSigned(type) ? DType::I64 : DType::U64;
    format += type == DType::F64 ? "%.17g"
              : isFloat(type)    ? "%.9g"
              : isSigned(type)   ? "%lld"
                                 : "%llu";
    arguments.push_back(emitCast(e, value, type, wide));
  }

  void print() {
    Reg buffer = e.newVariable(llvm::ArrayType::get(e.getInt64Ty(), arguments.size() + 1));
    for (auto [index, argument] : llvm::enumerate(arguments))
      e.CreateStore(argument, e.CreateConstGEP1_64(e.getInt64Ty(), buffer, index));
    e.CreateCall(
        e.module.getOrInsertFunction("vprintf", e.getInt32Ty(), e.getPtrTy(), e.getPtrTy()),
        {stringConstant(e, format + "\n"), buffer});
  }

private:
  Emitter &e;
  std::string format;
  Regs arguments;
};

/// Calls `body` in the thread that owns each element, with the element and its coordinates.
void forOwnedElements(Emitter &e, Value tile,
                      function_ref<void(Reg guard, Reg value, Regs at)> body) {
  const Layout &layout = layoutOf(tile);
  Regs thread = e.threadOffsets(layout);
  Reg owner = e.isOwner(layout);
  for (const Coordinates &offsets : layout.registerOffsets()) {
    Regs at;
    for (auto [part, offset] : llvm::zip(thread, offsets))
      at.push_back(e.add(part, offset));
    body(e.both(owner, e.isInside(layout, thread, offsets, shapeOf(tile))), e.at(tile, offsets),
         at);
  }
}

} // namespace

// No thread has a whole tile, so a line with tiles in it is printed once for each of their
// elements.
void lower(Emitter &e, PrintOp op) {
  auto printLine = [&](Value tile, Reg element, ArrayRef<Reg> at) {
    Line line(e);
    for (auto [index, piece] : llvm::enumerate(op.getText().getAsValueRange<StringAttr>())) {
      line.addText(piece);
      if (index == op.getValues().size())
        break;
      Value value = op.getValues()[index];
      for (auto [axis, coordinate] : llvm::enumerate(value == tile ? at : ArrayRef<Reg>())) {
        line.addText(axis ? ", " : "[");
        line.addValue(coordinate, DType::I32);
      }
      if (isTileType(value.getType()))
        line.addText(value == tile ? "] " : "...");
      if (value == tile || !isTileType(value.getType()))
        line.addValue(value == tile ? element : e.scalar(value), dtypeOf(value));
    }
    line.print();
  };
  if (llvm::none_of(op.getValues().getTypes(), isTileType))
    e.when(e.isOwner(Layout()), [&] { printLine({}, nullptr, {}); });
  for (Value value : op.getValues())
    if (isTileType(value.getType()))
      forOwnedElements(e, value, [&](Reg guard, Reg element, const Regs &at) {
        e.when(guard, [&] { printLine(value, element, at); });
      });
}

void lower(Emitter &e, AssertOp op) {
  Reg fails = e.getFalse();
  forOwnedElements(e, op.getCondition(), [&](Reg guard, Reg holds, const Regs &) {
    fails = e.CreateOr(e.both(guard, e.CreateNot(holds)), fails);
  });
  e.when(fails, [&] {
    auto position = op.getLoc()->findInstanceOf<FileLineColLoc>();
    llvm::Type *text = e.getPtrTy();
    e.CreateCall(e.module.getOrInsertFunction("__assertfail", e.getVoidTy(), text, text,
                                              e.getInt32Ty(), text, e.getInt64Ty()),
                 {stringConstant(e, op.getMessage()),
                  stringConstant(e, position ? position.getFilename().getValue() : ""),
                  e.i32(position ? position.getLine() : 0),
                  stringConstant(e, op->getParentOfType<KernelOp>().getEntry()), e.i64(1)});
  });
}

} // namespace tile
