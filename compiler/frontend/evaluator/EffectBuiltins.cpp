// Memory, the launch's arguments, and debugging.
#include "compiler/frontend/evaluator/Builtins.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/HostBuilder.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/syntax/Lexer.h"

#include "llvm/ADT/StringRef.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;

Value load(const BuiltinCall &call) { return read(call.context, call[0], call[2], call[1]); }

Value store(const BuiltinCall &call) {
  write(call.context, call[0], call[1], call[2]);
  return {};
}

Value atomic(const BuiltinCall &call) {
  return atomicUpdate(call.context, call.builtin.name, call.builtin.fn, call[0], call[1], {},
                      call[2]);
}

Value compareAndSwap(const BuiltinCall &call) {
  return atomicUpdate(call.context, call.builtin.name, Fn::Eq, call[0], call[2], call[1], call[3]);
}

Value scratch(const BuiltinCall &call) {
  if (!call.context.host)
    call.context.fail("only a host can make 'scratch'; make it there, and pass it to the kernel");
  return call.context.host->scratch(asType(call.context, call[0], call.what(0)), call[1], call[2]);
}

Value present(const BuiltinCall &call) {
  if (call[0].presence)
    return Value::ofTerm(call[0].presence);
  return call.context.boolean(!call[0].is(Kind::Absent));
}

void addToLine(Context &context, const Value &value, std::vector<std::string> &text, Refs &refs) {
  if (value.is(Kind::Tile)) {
    refs.push_back(context.refOf(settle(context, value)));
    text.emplace_back();
  } else if (value.is(Kind::String)) {
    text.back() += stringValue(value.name);
    context.charge(value.name.size() / 64);
  } else if (value.is(Kind::Type)) {
    text.back() += value.type.str();
  } else if (value.is(Kind::Tuple) || value.is(Kind::List)) {
    text.back() += value.is(Kind::List) ? "[" : "(";
    llvm::interleave(
        value.items, [&](const Value &item) { addToLine(context, item, text, refs); },
        [&] { text.back() += ", "; });
    text.back() += value.is(Kind::List) ? "]" : ")";
  } else {
    failKind(context, value, "what is printed", "a string, a scalar or a tile");
  }
}

Value print(const BuiltinCall &call) {
  call.context.requireBlock("'print'");
  std::vector<std::string> text(1);
  Refs refs;
  llvm::interleave(
      call.arguments, [&](const Value &value) { addToLine(call.context, value, text, refs); },
      [&] { text.back() += " "; });
  if (Emitter *emitter = call.context.emit())
    emitter->print(text, refs);
  return {};
}

std::string messageOf(const BuiltinCall &call) {
  if (call[1].given() && !call[1].is(Kind::String))
    failKind(call.context, call[1], call.what(1), "a string");
  call.context.charge(call[1].name.size() / 64);
  return stringValue(call[1].name);
}

Value runtimeAssert(const BuiltinCall &call) {
  call.context.requireBlock("'assert'");
  Value condition = asBools(call.context, call[0], call.what(0));
  std::string message = messageOf(call);
  if (Emitter *emitter = call.context.emit())
    emitter->check(call.context.refOf(condition), message);
  return {};
}

Value staticAssert(const BuiltinCall &call) {
  Context &context = call.context;
  std::optional<Scalar> holds = asFlag(context, call[0], call.what(0)).constant();
  std::string message = messageOf(call);
  if (context.host && (!holds || (!holds->asBool() && context.host->isConditional()))) {
    context.host->require(call[0], message);
  } else if (holds && !holds->asBool()) {
    if (!context.position.inPrelude())
      message = "static assertion failed" + (message.empty() ? "" : ": " + message);
    context.ruleOut(message);
  }
  return {};
}

constexpr Builtin table[] = {
    {"load", "place pad? mask?", load},
    {"store", "place value mask?", store},
    {"atomic_add", "place value mask?", atomic, Fn::Add},
    {"atomic_max", "place value mask?", atomic, Fn::Max},
    {"atomic_min", "place value mask?", atomic, Fn::Min},
    {"atomic_and", "place value mask?", atomic, Fn::And},
    {"atomic_or", "place value mask?", atomic, Fn::Or},
    {"atomic_xor", "place value mask?", atomic, Fn::Xor},
    {"atomic_swap", "place value mask?", atomic, Fn::Select},
    {"atomic_cas", "place expected value mask?", compareAndSwap},
    {"scratch", "type shape fill?", scratch},
    {"present", "parameter", present},
    {"print", Builtin::variadic, print},
    {"assert", "condition message?", runtimeAssert},
    {"static_assert", "condition message?", staticAssert},
};

} // namespace

llvm::ArrayRef<Builtin> effectBuiltins() { return table; }

} // namespace tile::frontend
