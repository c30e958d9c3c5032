// What the runtime sees of libtile-compiler: one function, from a JSON request to a JSON reply.
//
//   {"references": {"text": ...}}   the paths that one source text names in `import` and `from`
//   {"describe": {"sources": ...}}  checks every entry point, and gives the `ModuleSignature`
//   {"compile": CompileRequest}     gives the `Artifact`
//   {"interpret": InterpretRequest} runs a kernel on the CPU
//
// The reply is {"status": ReplyStatus, "diagnostics": text, "result": ...}. Json.h has both.
#pragma once

#include "protocol/Signature.h"

#include <cstddef>

namespace tile {

/// A path that a source file names. The runtime finds and reads the file.
struct Reference {
  std::string path;
  bool isImport = true; ///< Else a CUDA C++ file.
  int line = 0;
  int column = 0;
};

enum class ReplyStatus : uint8_t {
  Ok,
  SourceError, ///< The source is wrong, at least for this specialization.
  DoesNotFit,  ///< This configuration needs more than the GPU has; another may do.
  RunError,    ///< An assertion or a check failed in the interpreter.
  BadRequest,
};

} // namespace tile

extern "C" {

using TileCompilerReply = void (*)(void *user, const char *reply, size_t size);

/// Calls `reply` once, before it returns. Any number of threads may call at once.
__attribute__((visibility("default"))) void tile_compiler_call(const char *request, size_t size,
                                                               TileCompilerReply reply, void *user);

/// For `tilec lsp`: serves an editor on standard input and output. Says whether it ended in order.
__attribute__((visibility("default"))) bool tile_compiler_lsp(const char *kernelFolder);
}
