#include "compiler/interpreter/Machine.h"

using namespace mlir;

namespace tile::interpreter {

size_t bytesOf(Value value) { return elementCount(shapeOf(value)) * byteWidth(dtypeOf(value)); }

Strides rowMajorStrides(ArrayRef<int64_t> shape) {
  Strides strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Machine::Machine(KernelOp kernel, const InterpretRequest &request) : request(request) {
  if (request.specialization.check)
    conflicts.emplace();
  GridOp grid = gridOf(kernel);
  Steps setUp;
  for (Operation &op : llvm::drop_end(*kernel.getBody()))
    prepare(&op, setUp);
  setUp();

  for (auto [extent, index] : llvm::zip(grid.getExtents(), grid.getBody()->getArguments())) {
    extents.push_back(std::max<int64_t>(0, get<int64_t>(bufferOf(extent))));
    indices.push_back(bufferOf(index));
  }
  points = llvm::is_contained(extents, 0) ? 0 : 1;
  for (int64_t extent : extents)
    if (llvm::MulOverflow(points, extent, points))
      throw Fault{grid, "the grid has more than 2^63 points"};
  body = prepare(*grid.getBody());
}

void Machine::runPoint(int64_t point) {
  currentPoint = point;
  for (size_t axis = extents.size(); axis-- > 0; point /= extents[axis])
    put<int64_t>(indices[axis], point % extents[axis]);
  body();
}

std::string Machine::describePoint(int64_t point) const {
  std::string text;
  for (size_t axis = extents.size(); axis-- > 0; point /= extents[axis])
    text = std::to_string(point % extents[axis]) + (text.empty() ? "" : ", ") + text;
  return text.empty() ? text : " in block (" + text + ")";
}

std::byte *Machine::allocate(size_t bytes) {
  std::vector<std::byte *> &free = spare[bytes];
  if (free.empty())
    return storage.emplace_back(bytes).data();
  std::byte *buffer = free.back();
  free.pop_back();
  return buffer;
}

std::byte *Machine::bufferOf(Value value) {
  std::byte *&buffer = buffers[value];
  if (!buffer)
    buffer = allocate(bytesOf(value));
  return buffer;
}

std::byte *Machine::temporary(size_t bytes) {
  return temporaries.emplace_back(bytes, allocate(bytes)).second;
}

const std::byte *Machine::broadcast(Value value, ArrayRef<int64_t> shape, Steps &steps) {
  ArrayRef<int64_t> own = shapeOf(value);
  if (elementCount(own) == elementCount(shape))
    return bufferOf(value);
  Strides strides = rowMajorStrides(own);
  strides.resize(shape.size(), 0);
  for (auto [stride, extent] : llvm::zip(strides, own))
    stride = extent == 1 ? 0 : stride;
  int width = byteWidth(dtypeOf(value));
  std::byte *result = temporary(elementCount(shape) * width);
  steps.emplace_back([result, source = bufferOf(value), copy = StridedCopy(width, shape, strides)] {
    copy(result, source);
  });
  return result;
}

Steps Machine::copies(ValueRange from, ValueRange to) {
  Steps steps;
  for (auto [source, target] : llvm::zip(from, to))
    steps.emplace_back([out = bufferOf(target), in = bufferOf(source), bytes = bytesOf(target)] {
      std::memcpy(out, in, bytes);
    });
  return steps;
}

Steps Machine::prepare(Block &block) {
  for (Value argument : block.getArguments())
    bufferOf(argument);
  // A tile's buffer is used again after its last use, or an unrolled kernel would need gigabytes.
  DenseMap<Operation *, SmallVector<Value>> dying;
  Steps steps;
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      break;
    size_t outerTemporaries = temporaries.size();
    prepare(&op, steps);
    for (; temporaries.size() > outerTemporaries; temporaries.pop_back())
      spare[temporaries.back().first].push_back(temporaries.back().second);

    for (Value result : op.getResults()) {
      Operation *last = &op;
      for (Operation *user : result.getUsers())
        if (Operation *here = block.findAncestorOpInBlock(*user); last->isBeforeInBlock(here))
          last = here;
      if (isTileType(result.getType()))
        dying[last].push_back(result);
    }
    for (Value value : dying.lookup(&op))
      spare[bytesOf(value)].push_back(bufferOf(value));
  }
  return steps;
}

Steps Machine::prepareWithResults(Block &block, ValueRange results) {
  Steps steps = prepare(block);
  llvm::append_range(steps, copies(block.back().getOperands().take_back(results.size()), results));
  return steps;
}

// Carried values pass through the results on their way round, so that they can swap places.
void Machine::prepareFor(scf::ForOp op, Steps &steps) {
  llvm::append_range(steps, copies(op.getInitArgs(), op.getResults()));
  Steps trip = copies(op.getResults(), op.getRegionIterArgs());
  llvm::append_range(trip, prepareWithResults(*op.getBody(), op.getResults()));
  steps.emplace_back([trip = std::move(trip), index = bufferOf(op.getInductionVar()),
                      begin = bufferOf(op.getLowerBound()), end = bufferOf(op.getUpperBound()),
                      step = bufferOf(op.getStep())] {
    for (int64_t value = get<int64_t>(begin); value < get<int64_t>(end);) {
      put(index, value);
      trip();
      if (llvm::AddOverflow(value, get<int64_t>(step), value))
        break;
    }
  });
}

void Machine::prepareWhile(scf::WhileOp op, Steps &steps) {
  llvm::append_range(steps, copies(op.getInits(), op.getBeforeArguments()));
  Steps test = prepareWithResults(*op.getBeforeBody(), op.getResults());
  Steps trip = copies(op.getResults(), op.getAfterArguments());
  llvm::append_range(trip, prepareWithResults(*op.getAfterBody(), op.getBeforeArguments()));
  steps.emplace_back([test = std::move(test), trip = std::move(trip),
                      condition = bufferOf(op.getConditionOp().getCondition())] {
    for (test(); get<uint8_t>(condition); test())
      trip();
  });
}

void Machine::prepare(Operation *op, Steps &steps) {
  if (isa<TensorOp, AssumeOp>(op))
    return;
  for (Value result : op->getResults())
    bufferOf(result);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ConstantOp constant) { constantOf(constant)->store(bufferOf(constant)); })
      .Case([&](ArgumentOp argument) {
        auto found = request.scalars.find(argument.getName().str());
        if (found == request.scalars.end())
          throw Fault{op, "the launch has no value for '" + argument.getName().str() + "'"};
        convert(found->second, dtypeOf(argument.getType())).store(bufferOf(argument));
      })
      .Case([&](IotaOp iota) {
        DType type = dtypeOf(iota.getType());
        int64_t count = shapeOf(iota.getType()).front();
        std::vector<std::byte> &values = storage.emplace_back(bytesOf(iota));
        for (int64_t index = 0; index < count; ++index)
          Scalar::fromInt(type, index).store(&values[index * byteWidth(type)]);
        steps.emplace_back([out = bufferOf(iota), &values] { llvm::copy(values, out); });
      })
      .Case<BroadcastOp, ReshapeOp>([&](auto rearrange) {
        const std::byte *in = broadcast(rearrange.getSource(), shapeOf(rearrange.getType()), steps);
        steps.emplace_back([in, out = bufferOf(rearrange), bytes = bytesOf(rearrange)] {
          std::memcpy(out, in, bytes);
        });
      })
      .Case([&](scf::IfOp branch) {
        Steps onTrue = prepareWithResults(*branch.thenBlock(), branch.getResults());
        Steps onFalse;
        if (branch.elseBlock())
          onFalse = prepareWithResults(*branch.elseBlock(), branch.getResults());
        steps.emplace_back([onTrue = std::move(onTrue), onFalse = std::move(onFalse),
                            condition = bufferOf(branch.getCondition())] {
          get<uint8_t>(condition) ? onTrue() : onFalse();
        });
      })
      .Case([&](scf::ForOp loop) { prepareFor(loop, steps); })
      .Case([&](scf::WhileOp loop) { prepareWhile(loop, steps); })
      .Case([&](AccessOp access) { prepareAccess(*this, access, steps); })
      .Case([&](MapOp map) { prepareMap(*this, map, steps); })
      .Case([&](MmaOp mma) { prepareMma(*this, mma, steps); })
      .Case([&](ReduceOp reduce) { prepareReduce(*this, reduce, steps); })
      .Case([&](ScanOp scan) { prepareScan(*this, scan, steps); })
      .Case([&](PermuteOp permute) { preparePermute(*this, permute, steps); })
      .Case([&](ConcatOp concat) { prepareConcat(*this, concat, steps); })
      .Case([&](PrintOp print) { preparePrint(*this, print, steps); })
      .Case([&](AssertOp check) { prepareAssert(*this, check, steps); })
      .Case([&](ExternOp call) {
        throw Fault{op, "the extern function '" + call.getCallee().str() +
                            "' is CUDA C++, and cannot run on the CPU"};
      })
      .Default([&](Operation *) {
        throw Fault{op, "the interpreter cannot run " + op->getName().getStringRef().str()};
      });
}

} // namespace tile::interpreter
