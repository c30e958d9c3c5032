// Arithmetic, folds and rearrangements.
#include "compiler/interpreter/Machine.h"

using namespace mlir;

namespace tile::interpreter {
namespace {

template <typename T>
void multiplyAdd(std::byte *sums, const std::byte *left, const std::byte *right, int64_t m,
                 int64_t k, int64_t n) {
  const auto *a = reinterpret_cast<const T *>(left);
  const auto *b = reinterpret_cast<const T *>(right);
  for (int64_t row = 0; row < m; ++row) {
    T *__restrict c = reinterpret_cast<T *>(sums) + row * n;
    int64_t inner = 0;
    // The order of the sums is that of the plain loop below; `c` is only touched less often.
    for (; inner + 4 <= k; inner += 4) {
      const T *x = a + row * k + inner;
      const T *y = b + inner * n;
      for (int64_t j = 0; j < n; ++j)
        c[j] = c[j] + x[0] * y[j] + x[1] * y[n + j] + x[2] * y[2 * n + j] + x[3] * y[3 * n + j];
    }
    for (; inner < k; ++inner)
      for (int64_t j = 0; j < n; ++j)
        c[j] += a[row * k + inner] * b[inner * n + j];
  }
}

/// A tile seen as [outer, extent, inner] around one axis.
struct AroundAxis {
  AroundAxis(Value tile, size_t axis)
      : outer(elementCount(shapeOf(tile).take_front(axis))), extent(shapeOf(tile)[axis]),
        inner(elementCount(shapeOf(tile).drop_front(axis + 1))) {}

  int64_t outer;
  int64_t extent;
  int64_t inner;
};

/// Runs the body on one element after another. A scan keeps every partial result.
void prepareSequentialFold(Machine &machine, Operation *op, ValueRange inputs, size_t axis,
                           bool reverse, Steps &steps) {
  struct Lane {
    const std::byte *input;
    std::byte *output;
    std::byte *left;
    std::byte *right;
    const std::byte *combined;
    int64_t width;
  };
  Block &block = op->getRegion(0).front();
  Steps body = machine.prepare(block);
  std::vector<Lane> lanes;
  for (auto [index, input] : llvm::enumerate(inputs))
    lanes.push_back({machine.bufferOf(input), machine.bufferOf(op->getResult(index)),
                     machine.bufferOf(block.getArgument(index)),
                     machine.bufferOf(block.getArgument(inputs.size() + index)),
                     machine.bufferOf(block.back().getOperand(index)), byteWidth(dtypeOf(input))});

  steps.emplace_back([=, shape = AroundAxis(inputs.front(), axis), isScan = isa<ScanOp>(op)] {
    for (int64_t line = 0; line < shape.outer * shape.inner; ++line) {
      int64_t first = line / shape.inner * shape.extent * shape.inner + line % shape.inner;
      int64_t previous = 0;
      for (int64_t step = 0; step < shape.extent; ++step) {
        int64_t at = first + (reverse ? shape.extent - 1 - step : step) * shape.inner;
        int64_t target = isScan ? at : line;
        if (step > 0) {
          for (const Lane &lane : lanes) {
            std::memcpy(lane.left, lane.output + previous * lane.width, lane.width);
            std::memcpy(lane.right, lane.input + at * lane.width, lane.width);
          }
          body();
        }
        for (const Lane &lane : lanes)
          std::memcpy(lane.output + target * lane.width,
                      step > 0 ? lane.combined : lane.input + at * lane.width, lane.width);
        previous = target;
      }
    }
  });
}

} // namespace

void prepareMap(Machine &machine, MapOp op, Steps &steps) {
  ArrayRef<int64_t> shape = shapeOf(op.getType());
  ElementLoop::Inputs inputs = {};
  for (auto [buffer, input] : llvm::zip(inputs, op.getInputs()))
    buffer = machine.broadcast(input, shape, steps);
  ElementLoop loop(op.getFn(), dtypeOf(op.getInputs().back()), dtypeOf(op.getType()));
  steps.emplace_back(
      [=, out = machine.bufferOf(op), count = elementCount(shape)] { loop(out, inputs, count); });
}

void prepareMma(Machine &machine, MmaOp op, Steps &steps) {
  DType type = dtypeOf(op.getType());
  auto widen = [&](Value operand) -> const std::byte * {
    if (dtypeOf(operand) == type)
      return machine.bufferOf(operand);
    int64_t count = elementCount(shapeOf(operand));
    std::byte *wide = machine.temporary(count * byteWidth(type));
    steps.emplace_back(
        [=, in = machine.bufferOf(operand), cast = ElementLoop(Fn::Cast, dtypeOf(operand), type)] {
          cast(wide, {in}, count);
        });
    return wide;
  };
  const std::byte *a = widen(op.getA());
  const std::byte *b = widen(op.getB());
  const std::byte *start = op.getAcc() ? machine.bufferOf(op.getAcc()) : nullptr;
  auto *multiply = type == DType::F32   ? multiplyAdd<float>
                   : type == DType::F64 ? multiplyAdd<double>
                                        : multiplyAdd<uint32_t>;
  steps.emplace_back([=, out = machine.bufferOf(op), bytes = bytesOf(op), left = shapeOf(op.getA()),
                      n = shapeOf(op.getB())[1]] {
    if (start)
      std::memcpy(out, start, bytes);
    else
      std::memset(out, 0, bytes);
    multiply(out, a, b, left[0], left[1], n);
  });
}

void prepareReduce(Machine &machine, ReduceOp op, Steps &steps) {
  Block &body = *op.getBody();
  auto map = body.back().getOperand(0).getDefiningOp<MapOp>();
  if (!op.getCommutative() || !map || !reducesWith(op, map.getFn()))
    return prepareSequentialFold(machine, op, op.getInputs(), op.getAxis(), false, steps);

  // Folding half onto half is quick, and a long float sum loses less that way than in order.
  Value input = op.getInputs().front();
  AroundAxis shape(input, op.getAxis());
  DType type = dtypeOf(input);
  StridedCopy axisFirst(byteWidth(type), {shape.extent, shape.outer, shape.inner},
                        {shape.inner, shape.extent * shape.inner, 1});
  steps.emplace_back([=, in = machine.bufferOf(input), out = machine.bufferOf(op.getResult(0)),
                      rows = machine.temporary(bytesOf(input)), rowBytes = bytesOf(op.getResult(0)),
                      combine = ElementLoop(map.getFn(), type, type)] {
    axisFirst(rows, in);
    for (int64_t left = shape.extent; left > 1; left -= left / 2)
      combine(rows, {rows, rows + (left - left / 2) * rowBytes},
              left / 2 * shape.outer * shape.inner);
    std::memcpy(out, rows, rowBytes);
  });
}

void prepareScan(Machine &machine, ScanOp op, Steps &steps) {
  prepareSequentialFold(machine, op, op.getInputs(), op.getAxis(), op.getReverse(), steps);
}

void preparePermute(Machine &machine, PermuteOp op, Steps &steps) {
  Strides own = rowMajorStrides(shapeOf(op.getSource()));
  Strides strides;
  for (int64_t axis : op.getOrder())
    strides.push_back(own[axis]);
  StridedCopy copy(byteWidth(dtypeOf(op.getType())), shapeOf(op.getType()), strides);
  steps.emplace_back(
      [=, out = machine.bufferOf(op), in = machine.bufferOf(op.getSource())] { copy(out, in); });
}

void prepareConcat(Machine &machine, ConcatOp op, Steps &steps) {
  int64_t rows = AroundAxis(op, op.getAxis()).outer;
  steps.emplace_back([rows, out = machine.bufferOf(op), left = machine.bufferOf(op.getLeft()),
                      right = machine.bufferOf(op.getRight()),
                      leftBytes = bytesOf(op.getLeft()) / rows,
                      rightBytes = bytesOf(op.getRight()) / rows] {
    std::byte *next = out;
    for (int64_t row = 0; row < rows; ++row) {
      next = std::copy_n(left + row * leftBytes, leftBytes, next);
      next = std::copy_n(right + row * rightBytes, rightBytes, next);
    }
  });
}

} // namespace tile::interpreter
