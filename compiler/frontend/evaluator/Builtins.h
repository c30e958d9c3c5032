// The functions that the compiler implements itself. prelude.tile has the rest.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

struct Formal {
  std::string_view name;
  bool required = true;
};

struct BuiltinCall {
  Context &context;
  const Builtin &builtin;
  /// One for each parameter. Those not given hold nothing.
  std::vector<Value> arguments;

  const Value &operator[](size_t index) const { return arguments[index]; }
  /// The built-in's name, for messages.
  std::string name() const;
  /// "'axis' of 'sum'"
  std::string what(size_t index) const;
  const Value &tile(size_t index) const;
};

struct Builtin {
  static constexpr std::string_view variadic = "...";

  std::string_view name;
  /// Names, with `?` after those that are optional. One called `place` is not read by the call.
  std::string_view parameters;
  Value (*run)(const BuiltinCall &);
  /// For those that share `run`.
  Fn fn = Fn::Add;

  llvm::SmallVector<Formal> formals() const;
  bool takesPlace() const { return parameters.starts_with("place"); }
};

const Builtin *findBuiltin(std::string_view name);
std::vector<std::string_view> builtinNames();

// One table for each file.
llvm::ArrayRef<Builtin> effectBuiltins();
llvm::ArrayRef<Builtin> foldBuiltins();
llvm::ArrayRef<Builtin> mathBuiltins();
llvm::ArrayRef<Builtin> shapeBuiltins();

} // namespace tile::frontend
