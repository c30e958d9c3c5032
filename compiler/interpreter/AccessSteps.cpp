// Loads, stores, atomics and reads of tiles.
#include "compiler/interpreter/Machine.h"

using namespace mlir;

namespace tile::interpreter {
namespace {

/// Goes over the elements of an access that take part.
class Walk {
public:
  Walk(Machine &machine, AccessOp op, Steps &steps) : shape(shapeOf(op.getTileType())) {
    Value source = op.getIndexed();
    auto tensor = source.getDefiningOp<TensorOp>();
    Strides strides = rowMajorStrides(shapeOf(source));
    if (tensor) {
      name = tensor.getName().str();
      auto found = machine.request.tensors.find(name);
      if (found == machine.request.tensors.end() ||
          found->second.strides.size() != tensor.getExtents().size())
        throw Fault{op, "the launch has no tensor of this rank for '" + name + "'"};
      base = reinterpret_cast<std::byte *>(found->second.address);
      strides.assign(found->second.strides.begin(), found->second.strides.end());
    } else {
      base = machine.bufferOf(source);
    }

    for (auto [number, index] : llvm::enumerate(op.getAxisIndices())) {
      Axis axis{index.isGather() ? machine.broadcast(index.index, shape, steps)
                                 : machine.bufferOf(index.index),
                index.isSpan() ? machine.bufferOf(index.limit) : nullptr,
                tensor ? machine.bufferOf(tensor.getExtents()[number])
                       : reinterpret_cast<const std::byte *>(&shapeOf(source)[number]),
                strides[number] * byteWidth(dtypeOf(source)),
                index.along,
                index.isGather()};
      axes.push_back(axis);
      if (axis.isGather)
        gathers.push_back(axis);
    }
    if (op.getMask())
      mask = machine.broadcast(op.getMask(), shape, steps);
    if (shape.empty())
      shape.push_back(1);
    tileStrides = rowMajorStrides(shape);
  }

  /// Calls `visit(element, address)`, with the element's row-major number in the tile.
  template <typename Visit>
  void operator()(Visit visit) const {
    SmallVector<Stretch, 4> stretches;
    for (int64_t extent : shape)
      stretches.push_back({0, extent, 0});
    // Wrapping, because a span may start far outside; the sum is right for the elements inside.
    uint64_t offset = 0;
    for (const Axis &axis : axes) {
      if (axis.isGather)
        continue;
      auto start = get<int64_t>(axis.index);
      auto end = get<int64_t>(axis.extent);
      if (axis.limit)
        end = std::min(end, get<int64_t>(axis.limit));
      int64_t size = axis.limit ? shape[axis.along] : 1;
      if (start >= end || start <= -size || end <= 0)
        return;
      if (axis.limit)
        stretches[axis.along] = {std::max<int64_t>(0, -start), std::min(start + size, end) - start,
                                 axis.stride};
      offset += static_cast<uint64_t>(start) * axis.stride;
    }
    visitAxis(stretches, 0, 0, offset, visit);
  }

  /// "x[3, 5]"
  std::string describe(int64_t element) const {
    std::string text;
    for (const Axis &axis : axes) {
      auto index = get<int64_t>(axis.index, axis.isGather ? element : 0);
      if (axis.limit)
        index += element / tileStrides[axis.along] % shape[axis.along];
      text += (text.empty() ? "" : ", ") + std::to_string(index);
    }
    return name + "[" + text + "]";
  }

private:
  struct Axis {
    const std::byte *index;
    const std::byte *limit;
    const std::byte *extent;
    int64_t stride; ///< In bytes.
    int64_t along;
    bool isGather;
  };

  /// The part of a tile axis that the spans leave.
  struct Stretch {
    int64_t begin;
    int64_t end;
    int64_t stride;
  };

  template <typename Visit>
  void visitAxis(ArrayRef<Stretch> stretches, size_t axis, int64_t element, uint64_t offset,
                 Visit &visit) const {
    auto [begin, end, stride] = stretches[axis];
    if (axis + 1 < stretches.size()) {
      for (int64_t i = begin; i < end; ++i)
        visitAxis(stretches, axis + 1, element + i * tileStrides[axis], offset + i * stride, visit);
    } else if (!mask && gathers.empty()) {
      for (int64_t i = begin; i < end; ++i)
        visit(element + i, base + static_cast<int64_t>(offset + i * stride));
    } else {
      for (int64_t i = begin; i < end; ++i)
        if (std::optional<uint64_t> gathered = gatherOffset(element + i))
          visit(element + i, base + static_cast<int64_t>(offset + i * stride + *gathered));
    }
  }

  std::optional<uint64_t> gatherOffset(int64_t element) const {
    if (mask && !get<uint8_t>(mask, element))
      return std::nullopt;
    uint64_t offset = 0;
    for (const Axis &axis : gathers) {
      auto index = get<int64_t>(axis.index, element);
      if (index < 0 || index >= get<int64_t>(axis.extent))
        return std::nullopt;
      offset += index * axis.stride;
    }
    return offset;
  }

  Shape shape;
  Strides tileStrides;
  std::string name;
  std::byte *base = nullptr;
  const std::byte *mask = nullptr;
  std::vector<Axis> axes;
  std::vector<Axis> gathers;
};

Step conflictCheck(Machine &machine, Operation *op, const Walk &walk) {
  using Use = ConflictFinder::Use;
  Use use = isa<LoadOp>(op) ? Use::Read : isa<StoreOp>(op) ? Use::Write : Use::Atomic;
  auto verb = [](Operation *access) {
    return isa<LoadOp>(access) ? "read" : isa<StoreOp>(access) ? "written" : "updated atomically";
  };
  return [=, &machine] {
    walk([&](int64_t element, const std::byte *address) {
      if (const auto *other = machine.conflicts->record(address, use, {machine.currentPoint, op}))
        throw Fault{op,
                    "conflict between blocks: " + walk.describe(element) + " is " + verb(op) +
                        machine.describePoint(machine.currentPoint) + " and " + verb(other->op) +
                        machine.describePoint(other->point),
                    other->op};
    });
  };
}

void prepareRead(Machine &machine, Value result, Value pad, const Walk &walk, Steps &steps) {
  const std::byte *padding = pad ? machine.broadcast(pad, shapeOf(result), steps) : nullptr;
  std::byte *out = machine.bufferOf(result);
  steps.emplace_back([=, bytes = bytesOf(result)] {
    if (padding)
      std::memcpy(out, padding, bytes);
    else
      std::memset(out, 0, bytes);
  });
  // Any byte but zero in the caller's memory is true.
  if (dtypeOf(result) == DType::Bool) {
    steps.emplace_back([=] {
      walk([=](int64_t element, const std::byte *in) { put(out, get<uint8_t>(in) != 0, element); });
    });
    return;
  }
  steps.push_back(withWidth(byteWidth(dtypeOf(result)), [&]<typename T>(T) -> Step {
    return
        [=] { walk([=](int64_t element, const std::byte *in) { put(out, get<T>(in), element); }); };
  }));
}

void prepareAtomic(Machine &machine, AtomicOp op, const Walk &walk, Steps &steps) {
  const std::byte *expected = nullptr;
  if (op.getExpected())
    expected = machine.broadcast(op.getExpected(), shapeOf(op.getType()), steps);
  std::optional<Fn> fn = parseFn(stringifyAtomicKind(op.getKind()));
  steps.emplace_back([=, type = dtypeOf(op.getType()), values = machine.bufferOf(op.getValue()),
                      out = machine.bufferOf(op), bytes = bytesOf(op)] {
    std::memset(out, 0, bytes);
    walk([&](int64_t element, std::byte *address) {
      int64_t at = element * byteWidth(type);
      Scalar operands[] = {Scalar::load(type, address), Scalar::load(type, values + at)};
      operands[0].store(out + at);
      if (!expected || operands[0] == Scalar::load(type, expected + at))
        (fn ? tile::apply(*fn, type, operands) : operands[1]).store(address);
    });
  });
}

} // namespace

const ConflictFinder::Visit *ConflictFinder::record(const void *address, Use use, Visit visit) {
  std::array<Visit, 3> &firsts = firstVisits[address];
  for (Use other : {Write, Atomic, Read})
    if ((use == Write || use != other) && firsts[other].op && firsts[other].point != visit.point)
      return &firsts[other];
  if (!firsts[use].op)
    firsts[use] = visit;
  return nullptr;
}

void prepareAccess(Machine &machine, AccessOp op, Steps &steps) {
  Walk walk(machine, op, steps);
  if (machine.conflicts && !isa<ExtractOp>(op))
    steps.push_back(conflictCheck(machine, op, walk));
  llvm::TypeSwitch<Operation *>(op)
      .Case<LoadOp, ExtractOp>(
          [&](auto read) { prepareRead(machine, read, read.getPad(), walk, steps); })
      .Case([&](AtomicOp atomic) { prepareAtomic(machine, atomic, walk, steps); })
      .Case([&](StoreOp store) {
        const std::byte *in = machine.bufferOf(store.getValue());
        steps.push_back(withWidth(byteWidth(dtypeOf(store.getValue())), [&]<typename T>(T) -> Step {
          return [=] {
            walk([=](int64_t element, std::byte *out) { put(out, get<T>(in, element)); });
          };
        }));
      });
}

} // namespace tile::interpreter
