// `print` and `assert`.
#include "compiler/interpreter/Machine.h"

#include <cstdio>

using namespace mlir;

namespace tile::interpreter {
namespace {

/// As nested lists. Moves `elements` past those that it took.
void appendTile(std::string &line, const std::byte *&elements, DType type,
                ArrayRef<int64_t> shape) {
  if (shape.empty()) {
    line += Scalar::load(type, elements).str();
    elements += byteWidth(type);
    return;
  }
  for (int64_t index = 0; index < shape.front(); ++index) {
    line += index == 0 ? "[" : ", ";
    appendTile(line, elements, type, shape.drop_front());
  }
  line += "]";
}

} // namespace

void preparePrint(Machine &machine, PrintOp op, Steps &steps) {
  steps.emplace_back([&machine, op]() mutable {
    std::string line;
    for (auto [index, piece] : llvm::enumerate(op.getText().getAsValueRange<StringAttr>())) {
      line += piece;
      if (index == op.getValues().size())
        break;
      Value value = op.getValues()[index];
      const std::byte *elements = machine.bufferOf(value);
      appendTile(line, elements, dtypeOf(value), shapeOf(value));
    }
    line += "\n";
    std::fwrite(line.data(), 1, line.size(), stdout);
    std::fflush(stdout);
  });
}

void prepareAssert(Machine &machine, AssertOp op, Steps &steps) {
  ArrayRef<int64_t> shape = shapeOf(op.getCondition());
  steps.emplace_back([=, &machine, holds = machine.bufferOf(op.getCondition()),
                      count = elementCount(shape), text = op.getMessage()] {
    int64_t element = std::find(holds, holds + count, std::byte{0}) - holds;
    if (element == count)
      return;
    std::string where;
    for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
      where = std::to_string(element % shape[axis]) + (where.empty() ? "" : ", ") + where;
    throw Fault{op, "assertion failed" + (where.empty() ? "" : " at element [" + where + "]") +
                        machine.describePoint(machine.currentPoint) +
                        (text.empty() ? "" : ": " + text.str())};
  });
}

} // namespace tile::interpreter
