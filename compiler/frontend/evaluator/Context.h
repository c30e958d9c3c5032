// The state of one evaluation of an entry point.
#pragma once

#include "compiler/frontend/syntax/Program.h"
#include "compiler/frontend/values/Scopes.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile::frontend {

class Context;
class HostBuilder;

/// Unwinds to the enclosing statement, once the error is recorded.
struct Failure {};
/// Unwinds the whole evaluation.
struct Abandoned {};

/// Names a condition that has no value yet: by its formula, or else by where it is tested.
using ConditionKey = std::pair<int, Position>;
/// Asks for the evaluation to start over, once for each value of a condition. It is the last
/// resort, for two sides so unlike that no one value can stand for both.
struct Split {
  ConditionKey key;
  const Term *condition;
};

/// Sees the value of each expression, and each name as it is declared.
using Observer =
    llvm::function_ref<void(Context &, Position, ast::Expression::Kind, const Value &)>;

/// One inlined call, or the entry point. Jumps are hidden bool variables.
struct Frame {
  Slot running = -1; ///< False after any jump, until its target.
  Slot active = -1;  ///< False after `return`.
  Slot result = -1;
  Slot looping = -1; ///< Of the innermost loop: false after `break` or `return`.
  bool breaks = false;
  bool isEntry = false;
  /// In an `if` whose value is used. A jump from there would leave a statement half done.
  bool inValue = false;
  std::optional<bool> returnsValue;
};

class Context {
public:
  /// What code may do depends on where it will run.
  enum class Mode : uint8_t {
    Launch, ///< A header, a constant or a host: scalar formulas that the runtime can evaluate.
    Block,
    Fold, ///< The function of a reduction or scan: scalars, and no effects.
  };

  struct Call {
    const ast::Declaration *callee;
    Position position;
    /// The declared functions among the arguments.
    std::vector<const ast::Declaration *> passed;
  };

  Context(const Program &program, Terms &terms, int64_t &steps)
      : program(program), terms(terms), steps(steps) {}

  /// Records an error at `position`, with the chain of calls. No more code is generated after it.
  void report(std::string message, std::vector<Note> notes = {});
  [[noreturn]] void fail(std::string message, std::vector<Note> notes = {});
  /// As `fail`, where only some constants lead here, and that is no sign of a mistake.
  [[noreturn]] void ruleOut(std::string message);
  /// For code that is valid, but likely a slip. It is said once, when the module is checked.
  void warn(std::string message);
  /// Also shows the shapes as the default tuning makes them, where that says more.
  [[noreturn]] void failShapes(std::string message, const Extents &left, const Extents &right);
  /// Runs `code`, and says whether it got to its end.
  bool attempt(llvm::function_ref<void()> code);
  /// As `attempt`, where stopping at a parameter that was left out is no error.
  bool attemptIfPresent(llvm::function_ref<void()> code);
  /// Takes back the errors since `reportCount` if they began at such a parameter.
  bool forgiveAbsent(size_t reportCount, Emitter *working);
  bool hasErrorsSince(size_t reportCount) const;

  /// Counts one step of work against the limit.
  void step() { charge(1); }
  void charge(int64_t work);
  [[nodiscard]] llvm::SaveAndRestore<int> nest();
  [[nodiscard]] llvm::SaveAndRestore<Position> at(Position where) { return {position, where}; }
  /// Fails unless this is the body of a kernel.
  void requireBlock(std::string_view what);

  std::optional<bool> assumed(const Value &condition) const;
  /// Whether `split` can settle this condition. A host has no other way to leave a side unchecked.
  bool canSplit(const Value &condition) const;
  [[noreturn]] void split(const Value &condition) const;
  /// The value of a fixed condition on which the form of a result depends.
  bool decide(const Value &condition);

  void declare(Variable variable);
  void observe(Position where, ast::Expression::Kind kind, const Value &value);
  /// With the extents that the default tuning gives, where it does.
  Extents tuned(Extents shape);

  Value constant(Scalar value) { return Value::ofTerm(terms.constant(value)); }
  Value integer(int64_t value) { return Value::ofTerm(terms.integer(value)); }
  Value boolean(bool value) { return constant(Scalar::fromBool(value)); }
  /// A constant whose value depends on its type.
  Value constantOf(TypeSet type, llvm::function_ref<Scalar(DType)> valueFor);

  using Emit = llvm::function_ref<Ref(Emitter &, const RefType &)>;
  /// The result of a new op, of which nothing else is known. `emit` runs only if code is wanted.
  Value make(TypeSet type, Extents shape, Emit emit);
  /// Null unless code is wanted. Its next op will stand at `position`.
  Emitter *emit();
  Ref refOf(const Value &value);
  Refs refsOf(llvm::ArrayRef<Value> values);
  RefType refTypeOf(const Value &value) const;

  /// The term as the runtime will evaluate it.
  Expr lower(const Term *term);
  TypeRef lower(TypeSet type);

  const Program &program;
  Terms &terms;
  /// Null without bindings.
  const Specialization *specialization = nullptr;
  Emitter *emitter = nullptr;
  /// Null outside a host.
  HostBuilder *host = nullptr;

  Mode mode = Mode::Launch;
  Position position;
  Scopes scopes;
  Frame *frame = nullptr;
  std::vector<Call> calls;
  /// While the header is evaluated, the names that its grid is going to declare.
  std::vector<std::string_view> gridIndices;
  /// Nothing while one is being evaluated.
  std::map<const ast::Declaration *, std::optional<Value>> constants;
  std::vector<Report> reports;
  /// Counts the writes, and the calls that are made for anything but a value.
  int64_t effects = 0;

  /// The scalars that the two ends of a range have read, by tensor and position. Equal reads are
  /// one term there, so that `start[i]..start[i] + 4` has a constant length.
  struct RangeReads {
    const Frame *frame;
    std::map<std::pair<std::string_view, Extents>, const Term *> terms;
  };
  std::optional<RangeReads> rangeReads;

  // Without bindings only:
  Observer observer;
  std::map<ConditionKey, bool> assumptions;
  size_t variantCount = 1;
  /// The names that have reached something that must be constant.
  std::set<std::string_view> compiledIn;
  /// The tuning that runs by default, if that is certain.
  std::map<std::string_view, Scalar> defaultTuning;
  /// The tuned names that vary whatever the dimensions are, and so cannot be relied on to equal
  /// one.
  std::set<std::string_view> freelyTuned;
  /// In a side of an `if` that may turn out dead, and then goes unchecked.
  bool mayBeDead = false;

private:
  ConditionKey keyOf(const Value &condition) const;

  int64_t &steps;
  int depth = 0;
};

/// Sends ops to another block for its lifetime. Without a block it does nothing.
class InBlock {
public:
  InBlock(Context &context, mlir::Block *block)
      : emitter(block ? context.emitter : nullptr),
        outer(emitter ? emitter->enter(block) : nullptr) {}
  InBlock(const InBlock &) = delete;
  ~InBlock() {
    if (emitter)
      emitter->enter(outer);
  }

private:
  Emitter *emitter;
  mlir::Block *outer;
};

} // namespace tile::frontend
