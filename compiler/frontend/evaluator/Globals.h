// What a name means where no scope declares it.
#pragma once

#include "compiler/frontend/syntax/Program.h"
#include "compiler/frontend/values/Scopes.h"

namespace tile::frontend {

/// As `Program::lookUp`, for a name that is used at `position`. Only a host can call an entry
/// point, so elsewhere a kernel named `sum` does not hide the built-in.
std::vector<const ast::Declaration *> findDeclarations(const Program &program, Position position,
                                                       std::string_view name, bool inHost);
/// A function, type or value that the compiler itself provides.
bool isBuiltIn(std::string_view name);
/// Whether a name in a parameter's type is not taken yet, and so is bound from the argument.
bool isNewName(const Program &program, const Scopes &scopes, const ast::Expression &expression);

std::vector<std::string_view> visibleNames(const Program &program, const Scopes &scopes,
                                           Position position);
/// What this language has for a name from another, such as `float32`; or nothing.
std::string_view ourWordFor(std::string_view name);
std::string describeUnknown(std::string_view name, llvm::ArrayRef<std::string_view> visible);

} // namespace tile::frontend
