#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// Goes on after a statement that fails, to find more errors.
void execute(Context &context, llvm::ArrayRef<const ast::Statement *> block);
/// Runs a block for the value of its last line.
Value executeForValue(Context &context, const ast::Block &block);
/// Runs the body of a function or an entry point, and gives what it returns.
Value executeBody(Context &context, const ast::Declaration &declaration);

/// Runs `code` unless a jump is under way.
void whileRunning(Context &context, llvm::function_ref<void()> code);

/// Gives a frame to what is evaluated during its life.
class FrameScope {
public:
  explicit FrameScope(Context &context);

private:
  Scopes::Scope scope;
  Frame frame;
  llvm::SaveAndRestore<Frame *> current;
};

} // namespace tile::frontend
