#include "compiler/frontend/evaluator/Context.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/HostBuilder.h"

namespace tile::frontend {

constexpr int errorCost = 200;

void Context::report(std::string message, std::vector<Note> notes) {
  emitter = nullptr;
  Report report{position, std::move(message), std::move(notes)};
  for (const Call &call : llvm::reverse(calls)) {
    // The prelude passes for built in, so its errors belong to the call.
    if (report.position.inPrelude()) {
      report.position = call.position;
      if (!call.position.inPrelude())
        report.message = "in " + quoted(call.callee->name) + ": " + report.message;
    } else if (!call.position.inPrelude()) {
      report.notes.push_back(
          {call.position, "in " + quoted(call.callee->name) + ", called from here"});
    }
  }
  std::erase_if(report.notes, [](const Note &note) { return note.position.inPrelude(); });
  reports.push_back(std::move(report));

  if (!mayBeDead && llvm::count_if(reports, isError) >= limits::errors)
    throw Abandoned();
  // An error costs far more than a step, and dead code can hold any number of them.
  if (steps + errorCost < limits::steps)
    steps += errorCost;
}

void Context::fail(std::string message, std::vector<Note> notes) {
  report(std::move(message), std::move(notes));
  throw Failure();
}

void Context::ruleOut(std::string message) {
  report(std::move(message));
  reports.back().isDeliberate = true;
  throw Failure();
}

void Context::warn(std::string message) {
  if (!specialization && !position.inPrelude() && reports.size() < limits::errors)
    reports.push_back({.position = position, .message = std::move(message), .isWarning = true});
}

Extents Context::tuned(Extents shape) {
  for (const Term *&extent : shape)
    if (std::optional<Scalar> value = extent->evaluate(defaultTuning))
      extent = terms.integer(value->asInt());
  return shape;
}

void Context::failShapes(std::string message, const Extents &left, const Extents &right) {
  auto isKnown = [](const Extents &shape) {
    return llvm::all_of(shape, [](const Term *extent) { return extent->constant().has_value(); });
  };
  if (!(isKnown(left) && isKnown(right)) && isKnown(tuned(left)) && isKnown(tuned(right)))
    message += " (" + str(tuned(left)) + " and " + str(tuned(right)) + " in the default tuning)";
  fail(std::move(message));
}

bool Context::attempt(llvm::function_ref<void()> code) {
  try {
    code();
    return true;
  } catch (const Failure &) {
    return false;
  }
}

bool Context::attemptIfPresent(llvm::function_ref<void()> code) {
  size_t reportCount = reports.size();
  Emitter *working = emitter;
  if (attempt(code))
    return true;
  if (!forgiveAbsent(reportCount, working))
    throw Failure();
  return false;
}

bool Context::forgiveAbsent(size_t reportCount, Emitter *working) {
  auto first = std::find_if(reports.begin() + reportCount, reports.end(), isError);
  if (first == reports.end() || !first->usesAbsent)
    return false;
  reports.resize(reportCount);
  emitter = working;
  return true;
}

bool Context::hasErrorsSince(size_t reportCount) const {
  return llvm::any_of(llvm::drop_begin(reports, reportCount), isError);
}

void Context::charge(int64_t work) {
  steps += work + std::exchange(terms.work, 0);
  if (steps <= limits::steps)
    return;
  report("this is too large: inlining and unrolling give more than " +
         std::to_string(limits::steps) + " operations");
  throw Abandoned();
}

llvm::SaveAndRestore<int> Context::nest() {
  if (depth >= limits::inlinedNesting)
    fail("this is nested more than " + std::to_string(limits::inlinedNesting) +
         " levels deep, counting inlined calls and early exits");
  return {depth, depth + 1};
}

void Context::requireBlock(std::string_view what) {
  if (mode == Mode::Fold)
    fail("the function of a reduction or scan works on scalars alone, and cannot use " +
         std::string(what));
  if (mode == Mode::Launch)
    fail("only the body of a kernel can use " + std::string(what));
}

ConditionKey Context::keyOf(const Value &condition) const {
  if (condition.term->expressible)
    return {condition.term->id, {}};
  return {-1, position};
}

std::optional<bool> Context::assumed(const Value &condition) const {
  if (!condition.undecided() || (mode == Mode::Launch && !host))
    return condition.decided();
  // A split on `not c` is one on `c`, or half of the variants that test both could never occur.
  if (const Term *inner = condition.term->negated()) {
    std::optional<bool> opposite = assumed(Value::ofTerm(inner));
    return opposite ? std::optional(!*opposite) : std::nullopt;
  }
  auto found = assumptions.find(keyOf(condition));
  return found == assumptions.end() ? std::nullopt : std::optional(found->second);
}

bool Context::canSplit(const Value &condition) const {
  if (!condition.undecided())
    return false;
  if (!host)
    return mode != Mode::Launch;
  return variantCount < limits::hostVariants && HostBuilder::isOfHeader(condition.term);
}

void Context::split(const Value &condition) const {
  if (const Term *inner = condition.term->negated())
    split(Value::ofTerm(inner));
  throw Split{keyOf(condition), condition.term};
}

bool Context::decide(const Value &condition) {
  if (condition.constant())
    return condition.constant()->asBool();
  Value fixed = Value::ofTerm(terms.atStage(condition.term, Stage::Static));
  if (std::optional<bool> value = assumed(fixed))
    return *value;
  if (!canSplit(host ? condition : fixed))
    fail("outside the body of a kernel, this must not depend on any argument");
  split(fixed);
}

void Context::declare(Variable variable) {
  observe(variable.position, ast::Expression::Kind::Name, variable.value);
  scopes.declare(std::move(variable));
}

void Context::observe(Position where, ast::Expression::Kind kind, const Value &value) {
  if (observer)
    observer(*this, where, kind, value);
}

Value Context::constantOf(TypeSet type, llvm::function_ref<Scalar(DType)> valueFor) {
  if (std::optional<DType> known = type.known())
    return constant(valueFor(*known));
  return Value::ofTerm(terms.opaque(type, Stage::Static));
}

Value Context::make(TypeSet type, Extents shape, Emit emitOp) {
  Value value = Value::of(Value::Kind::Tile);
  value.type = type;
  value.shape = std::move(shape);
  if (value.shape.empty())
    value.term = terms.opaque(type, Stage::Runtime);
  else
    requireBlock("tiles");

  if (value.shape.size() > limits::tileRank)
    fail("a tile may have at most " + std::to_string(limits::tileRank) + " axes");
  double elements = 1;
  for (const Term *extent : value.shape)
    elements *= extent->integer().value_or(1);
  if (elements > limits::tileElements)
    fail("the tile " + value.str() + " has more elements than the limit of " +
         std::to_string(limits::tileElements) + "; loop over tiles(...) of it instead");
  if (emit())
    value.ref = emitOp(*emitter, refTypeOf(value));
  return value;
}

Emitter *Context::emit() {
  if (emitter) {
    llvm::SmallVector<Position> sites;
    for (const Call &call : calls)
      sites.push_back(call.position);
    emitter->locate(position, sites);
  }
  return emitter;
}

Ref Context::refOf(const Value &value) {
  return emitter && value.constant() ? emitter->constant(*value.constant()) : value.ref;
}

Refs Context::refsOf(llvm::ArrayRef<Value> values) {
  Refs refs;
  for (const Value &value : values)
    refs.push_back(refOf(value));
  return refs;
}

RefType Context::refTypeOf(const Value &value) const {
  RefType type{*value.type.known()};
  for (const Term *extent : value.shape)
    type.shape.push_back(*extent->integer());
  return type;
}

Expr Context::lower(const Term *term) {
  if (!term->expressible)
    fail("this cannot be computed at launch, because a type in it changes with the arguments; "
         "add a cast");
  if (term->size > limits::launchExpressionSize || term->depth > limits::launchExpressionDepth)
    fail("this is too large to compute at launch: the limits are " +
         std::to_string(limits::launchExpressionSize) + " operations, " +
         std::to_string(limits::launchExpressionDepth) + " deep");
  charge(term->size);
  return term->toExpr();
}

TypeRef Context::lower(TypeSet type) {
  if (!type.reference())
    fail("this must be a fixed type or a type variable, but is " + type.str());
  return *type.reference();
}

} // namespace tile::frontend
