// The language server is part of libtile-compiler, which has the front end and LLVM.
#include "runtime/compiler/LocalCompiler.h"
#include "runtime/support/Error.h"
#include "runtime/support/Installation.h"
#include "tools/tilec/Commands.h"

#include <dlfcn.h>

namespace tile::cli {

void lsp() {
  void *library = dlopen(rt::LocalCompiler().path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *symbol = library ? dlsym(library, "tile_compiler_lsp") : nullptr;
  if (!symbol)
    rt::fail(TILE_ERROR_COMPILER, "the compiler is needed, and cannot be loaded: ", dlerror());
  if (!reinterpret_cast<decltype(&tile_compiler_lsp)>(symbol)(rt::kernelFolder().c_str()))
    rt::fail(TILE_ERROR_ARGUMENT, "the editor left without a 'shutdown' request");
}

} // namespace tile::cli
