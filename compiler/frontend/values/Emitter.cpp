#include "compiler/frontend/values/Emitter.h"

#include "dialect/Ops.h"

using namespace mlir;

namespace tile::frontend {
namespace {

mlir::Value unwrap(Ref ref) { return mlir::Value::getFromOpaquePointer(ref); }
Ref wrap(mlir::Value value) { return value.getAsOpaquePointer(); }

SmallVector<mlir::Value> unwrap(const Refs &refs) {
  return llvm::map_to_vector(refs, [](Ref ref) { return unwrap(ref); });
}

Refs wrapAll(ValueRange values) { return llvm::map_to_vector<4>(values, wrap); }

SmallVector<AxisIndex> unwrapIndices(const AccessOperands &access) {
  return llvm::map_to_vector(access.indices, [](const AccessOperands::Index &axis) {
    return AxisIndex{unwrap(axis.index), unwrap(axis.limit), axis.along};
  });
}

} // namespace

struct Emitter::State {
  State(MLIRContext *context, const Sources &sources)
      : builder(context), location(builder.getUnknownLoc()) {
    for (const SourceFile &source : sources)
      paths.push_back(builder.getStringAttr(source.path));
  }

  /// Blocks that were left over may use each other's values.
  ~State() {
    for (Block *block : loose)
      block->dropAllReferences();
    for (Block *block : loose) {
      block->dropAllDefinedValueUses();
      delete block;
    }
  }

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return Op::create(builder, location, std::forward<Arguments>(arguments)...);
  }

  Type typeOf(const RefType &type) {
    return valueType(builder.getContext(), type.shape, type.element);
  }

  /// Makes `block` the body of `region`, ending in a new `Terminator`.
  template <typename Terminator, typename... Arguments>
  void adopt(Region &region, Block *block, Arguments &&...arguments) {
    region.getBlocks().clear();
    region.push_back(block);
    loose.erase(block);
    OpBuilder end = OpBuilder::atBlockEnd(block);
    Terminator::create(end, location, std::forward<Arguments>(arguments)...);
  }

  template <typename FoldOp>
  Refs fold(const Refs &inputs, const Refs &identities, int64_t axis, bool flag, const Body &body) {
    SmallVector<Type> types;
    for (mlir::Value input : unwrap(inputs)) {
      Shape shape(shapeOf(input));
      if (std::is_same_v<FoldOp, ReduceOp>)
        shape[axis] = 1;
      types.push_back(valueType(builder.getContext(), shape, dtypeOf(input)));
    }
    auto op = create<FoldOp>(types, unwrap(inputs), unwrap(identities), axis, flag);
    adopt<YieldOp>(op.getRegion(), body.block, unwrap(body.results));
    return wrapAll(op.getResults());
  }

  mlir::Value scalar(Fn fn, mlir::Value left, mlir::Value right) {
    Type type = isComparison(fn) ? builder.getI1Type() : left.getType();
    return create<MapOp>(type, fn, ValueRange{left, right}, false);
  }

  OpBuilder builder;
  Location location;
  SmallVector<StringAttr> paths;
  KernelOp kernel;
  mlir::Value smCount;
  DenseMap<Attribute, mlir::Value> constants;
  DenseSet<Block *> loose;
};

Emitter::Emitter(Operation *module, const Sources &sources, Position position,
                 const Specialization &specialization)
    : state(std::make_unique<State>(module->getContext(), sources)) {
  locate(position, {});
  state->builder.setInsertionPointToEnd(cast<ModuleOp>(module).getBody());
  state->kernel =
      state->create<KernelOp>(specialization.entry, specialization.narrow, /*flat=*/false);
  enter(&state->kernel.getRegion().emplaceBlock());
}

Emitter::~Emitter() = default;

void Emitter::locate(Position position, ArrayRef<Position> calls) {
  // The prelude is no file of the user's, so its ops stand at the call.
  LocationAttr chain;
  auto add = [&](Position at) {
    if (at.inPrelude())
      return;
    Location here = FileLineColLoc::get(state->paths[at.file], at.line, at.column);
    chain = chain ? LocationAttr(CallSiteLoc::get(here, chain)) : LocationAttr(here);
  };
  llvm::for_each(calls, add);
  add(position);
  if (chain)
    state->location = chain;
}

Ref Emitter::argument(std::string_view name, DType type, bool isDimension) {
  return wrap(state->create<ArgumentOp>(state->typeOf({type}), StringRef(name), isDimension));
}

Ref Emitter::smCount() {
  if (!state->smCount) {
    OpBuilder top = OpBuilder::atBlockBegin(state->kernel.getBody());
    state->smCount = ArgumentOp::create(top, state->kernel.getLoc(), top.getI64Type(),
                                        StringRef(smCountName), /*dimension=*/true);
  }
  return wrap(state->smCount);
}

Ref Emitter::tensor(std::string_view name, DType type, const Refs &extents,
                    const TensorClass &facts) {
  auto memory = MemoryType::get(state->builder.getContext(), extents.size(), state->typeOf({type}));
  return wrap(state->create<TensorOp>(memory, StringRef(name), unwrap(extents), facts.unitAxis,
                                      facts.alignment, facts.mappable, facts.mayOverlap));
}

void Emitter::assume(Ref condition) { state->create<AssumeOp>(unwrap(condition)); }

Refs Emitter::grid(const Refs &extents) {
  Block &block = state->create<GridOp>(unwrap(extents)).getRegion().emplaceBlock();
  for (size_t axis = 0; axis < extents.size(); ++axis)
    addArgument(&block, {DType::I64});
  enter(&block);
  return wrapAll(block.getArguments());
}

Ref Emitter::constant(Scalar value) {
  mlir::Value &known = state->constants[toAttribute(state->builder.getContext(), value)];
  if (!known) {
    OpBuilder top = OpBuilder::atBlockBegin(state->kernel.getBody());
    known = ConstantOp::create(top, state->kernel.getLoc(), value);
  }
  return wrap(known);
}

Ref Emitter::iota(const RefType &type) { return wrap(state->create<IotaOp>(state->typeOf(type))); }

Ref Emitter::map(Fn fn, const RefType &type, const Refs &inputs, bool fast) {
  return wrap(state->create<MapOp>(state->typeOf(type), fn, unwrap(inputs), fast));
}

Ref Emitter::callExtern(std::string_view name, int source, const RefType &type,
                        const Refs &inputs) {
  return wrap(
      state->create<ExternOp>(state->typeOf(type), StringRef(name), source, unwrap(inputs)));
}

Ref Emitter::mma(const RefType &type, Ref a, Ref b, Ref accumulator, bool fast) {
  return wrap(
      state->create<MmaOp>(state->typeOf(type), unwrap(a), unwrap(b), unwrap(accumulator), fast));
}

Ref Emitter::broadcast(const RefType &type, Ref source) {
  return wrap(state->create<BroadcastOp>(state->typeOf(type), unwrap(source)));
}

Ref Emitter::reshape(const RefType &type, Ref source) {
  mlir::Value value = unwrap(source);
  if (auto earlier = value.getDefiningOp<ReshapeOp>())
    value = earlier.getSource();
  if (value.getType() == state->typeOf(type))
    return wrap(value);
  return wrap(state->create<ReshapeOp>(state->typeOf(type), value));
}

Ref Emitter::permute(const RefType &type, Ref source, ArrayRef<int64_t> order) {
  return wrap(state->create<PermuteOp>(state->typeOf(type), unwrap(source), order));
}

Ref Emitter::concat(const RefType &type, Ref left, Ref right, int64_t axis) {
  return wrap(state->create<ConcatOp>(state->typeOf(type), unwrap(left), unwrap(right), axis));
}

Refs Emitter::reduce(const Refs &inputs, const Refs &identities, int64_t axis, bool commutative,
                     const Body &body) {
  return state->fold<ReduceOp>(inputs, identities, axis, commutative, body);
}

Refs Emitter::scan(const Refs &inputs, const Refs &identities, int64_t axis, bool reverse,
                   const Body &body) {
  return state->fold<ScanOp>(inputs, identities, axis, reverse, body);
}

Ref Emitter::read(const RefType &type, const AccessOperands &access, Ref pad) {
  mlir::Value source = unwrap(access.source);
  if (isa<MemoryType>(source.getType()))
    return wrap(state->create<LoadOp>(state->typeOf(type), source, unwrapIndices(access),
                                      unwrap(access.mask), unwrap(pad)));
  return wrap(state->create<ExtractOp>(state->typeOf(type), source, unwrapIndices(access),
                                       unwrap(access.mask), unwrap(pad)));
}

void Emitter::store(const AccessOperands &access, Ref value) {
  state->create<StoreOp>(unwrap(access.source), unwrapIndices(access), unwrap(value),
                         unwrap(access.mask));
}

Ref Emitter::atomic(std::string_view kind, const AccessOperands &access, Ref value, Ref expected) {
  return wrap(state->create<AtomicOp>(*symbolizeAtomicKind(kind), unwrap(access.source),
                                      unwrapIndices(access), unwrap(value), unwrap(access.mask),
                                      unwrap(expected)));
}

void Emitter::print(ArrayRef<std::string> text, const Refs &values) {
  SmallVector<StringRef> pieces(text.begin(), text.end());
  state->create<PrintOp>(state->builder.getStrArrayAttr(pieces), unwrap(values));
}

void Emitter::check(Ref condition, std::string_view message) {
  state->create<AssertOp>(unwrap(condition), StringRef(message));
}

Block *Emitter::newBlock() { return *state->loose.insert(new Block()).first; }

Ref Emitter::addArgument(Block *block, const RefType &type) {
  return wrap(block->addArgument(state->typeOf(type), state->location));
}

Block *Emitter::enter(Block *block) {
  Block *previous = state->builder.getInsertionBlock();
  state->builder.setInsertionPointToEnd(block);
  return previous;
}

bool Emitter::isEmpty(Block *block) const { return block->empty(); }

void Emitter::splice(Block *block) {
  Block *current = state->builder.getInsertionBlock();
  current->getOperations().splice(current->end(), block->getOperations());
}

Refs Emitter::branch(Ref condition, const Body &thenBody, const Body &elseBody) {
  SmallVector<mlir::Value> results = unwrap(thenBody.results);
  auto op = state->create<scf::IfOp>(ValueRange(results).getTypes(), unwrap(condition),
                                     /*addThenBlock=*/false, /*addElseBlock=*/false);
  state->adopt<scf::YieldOp>(op.getThenRegion(), thenBody.block, results);
  if (!results.empty() || !elseBody.block->empty())
    state->adopt<scf::YieldOp>(op.getElseRegion(), elseBody.block, unwrap(elseBody.results));
  return wrapAll(op.getResults());
}

Refs Emitter::countedLoop(Ref begin, Ref end, Ref step, const Refs &initial, const Body &body,
                          Ref proceed) {
  if (proceed) {
    mlir::Value always = unwrap(constant(Scalar::fromBool(true)));
    Refs start = {begin};
    llvm::append_range(start, initial);
    start.push_back(wrap(always));
    addArgument(body.block, {DType::Bool});

    Body test{newBlock()};
    for (Type type : body.block->getArgumentTypes())
      test.results.push_back(wrap(test.block->addArgument(type, state->location)));
    Block *outer = enter(test.block);
    mlir::Value inRange = state->scalar(Fn::Lt, unwrap(test.results.front()), unwrap(end));
    mlir::Value condition = state->scalar(Fn::And, unwrap(test.results.back()), inRange);

    enter(body.block);
    Body next{body.block, {wrap(state->scalar(Fn::Add, body.block->getArgument(0), unwrap(step)))}};
    llvm::append_range(next.results, body.results);
    next.results.push_back(proceed);
    enter(outer);
    Refs results = whileLoop(start, test, wrap(condition), next);
    return Refs(results.begin() + 1, results.end() - 1);
  }

  // A variable that is assigned only on a dead side, or only through a namesake, need not be
  // carried.
  Refs results = initial;
  SmallVector<size_t> carried;
  BitVector unused(initial.size() + 1);
  for (size_t index = 0; index < initial.size(); ++index) {
    if (unwrap(body.results[index]) == body.block->getArgument(index + 1))
      unused.set(index + 1);
    else
      carried.push_back(index);
  }
  auto pick = [&](const Refs &refs) {
    return llvm::map_to_vector(carried, [&](size_t index) { return unwrap(refs[index]); });
  };
  auto op = state->create<scf::ForOp>(unwrap(begin), unwrap(end), unwrap(step), pick(initial));
  state->adopt<scf::YieldOp>(op.getRegion(), body.block, pick(body.results));
  for (unsigned index : unused.set_bits())
    body.block->getArgument(index).replaceAllUsesWith(unwrap(initial[index - 1]));
  body.block->eraseArguments(unused);
  for (auto [index, result] : llvm::zip(carried, op.getResults()))
    results[index] = wrap(result);
  return results;
}

Refs Emitter::whileLoop(const Refs &initial, const Body &test, Ref condition, const Body &body) {
  auto op = state->create<scf::WhileOp>(body.block->getArgumentTypes(), unwrap(initial));
  state->adopt<scf::ConditionOp>(op.getBefore(), test.block, unwrap(condition),
                                 unwrap(test.results));
  state->adopt<scf::YieldOp>(op.getAfter(), body.block, unwrap(body.results));
  return wrapAll(op.getResults());
}

} // namespace tile::frontend
