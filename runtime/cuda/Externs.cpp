#include "runtime/cuda/Externs.h"

#include "runtime/cuda/PtxText.h"
#include "runtime/cuda/Toolkit.h"
#include "runtime/support/Error.h"
#include "runtime/support/Files.h"

#include <dlfcn.h>

namespace tile::rt {
namespace {

/// The calls of nvrtc.h that are needed, so that a build needs no NVRTC. All give 0 for success.
class Nvrtc {
public:
  explicit Nvrtc(const Target &target) {
    for (int major : {13, 12}) {
      if (!suitsDriver(major, target))
        continue;
      std::string name = cat("libnvrtc.so.", major);
      std::vector<std::string> paths{name};
      for (const std::string &root : toolkitRoots())
        paths.insert(paths.end(), {root + "lib64/" + name, root + "lib/" + name});
      for (const std::string &path : paths)
        if (open(path))
          return;
    }
    fail(TILE_ERROR_COMPILER,
         "`extern fn` needs NVRTC, but no libnvrtc.so.12 or .13 that suits the "
         "driver was found. Install a CUDA toolkit, or set CUDA_HOME.");
  }

  std::string compile(const SourceFile &file, const Target &target) const {
    std::vector<std::string> options{"-arch=compute_" + target.architecture.substr(3), "-rdc=true",
                                     "-std=c++17"};
    for (const std::string &root : toolkitRoots())
      options.insert(options.end(), {"-I" + root + "include", "-I" + root + "include/cccl"});
    std::vector<const char *> words;
    words.reserve(options.size());
    for (const std::string &option : options)
      words.push_back(option.c_str());
    // The file's own headers would escape the cache key.
    words.push_back("--no-source-include");

    void *program = nullptr;
    if (call("nvrtcCreateProgram", &program, file.text.c_str(), file.path.c_str(), 0,
             static_cast<char **>(nullptr), static_cast<char **>(nullptr)))
      fail(TILE_ERROR_COMPILER, "NVRTC cannot start on ", file.path);
    bool failed =
        call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
    std::string text = fetch(program, failed ? "nvrtcGetProgramLog" : "nvrtcGetPTX");
    call("nvrtcDestroyProgram", &program);
    if (failed)
      fail(TILE_ERROR_SOURCE, file.path, ":1:1: error: NVRTC cannot compile this file:\n", text);
    if (std::string name = firstUndefined(text); !name.empty())
      fail(TILE_ERROR_SOURCE, file.path, ":1:1: error: '", name, "' is declared, but not defined");
    return text;
  }

private:
  bool open(const std::string &path) {
    library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library)
      return false;
    // NVRTC opens this by name, and would not find it in a folder that the loader does not search.
    int major = 0;
    int minor = 0;
    call("nvrtcVersion", &major, &minor);
    dlopen(cat(folderOf(path), "libnvrtc-builtins.so.", major, '.', minor).c_str(), RTLD_NOW);
    return true;
  }

  template <typename... Arguments>
  int call(const std::string &name, Arguments... arguments) const {
    void *function = dlsym(library, name.c_str());
    if (!function)
      fail(TILE_ERROR_COMPILER, "NVRTC lacks ", name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  std::string fetch(void *program, const std::string &getter) const {
    size_t size = 0;
    call(getter + "Size", program, &size);
    std::string text(size, '\0');
    call(getter, program, text.data());
    return std::string(trim(text));
  }

  void *library = nullptr;
};

/// Narrow floats are passed as `float`, which converts to and from CUDA's types for them.
std::string_view cudaTypeOf(DType type) {
  constexpr std::string_view integers[] = {"bool",
                                           "signed char",
                                           "short",
                                           "int",
                                           "long long",
                                           "unsigned char",
                                           "unsigned short",
                                           "unsigned",
                                           "unsigned long long"};
  if (isFloat(type))
    return type == DType::F64 ? "double" : "float";
  return integers[static_cast<int>(type)];
}

/// Calling the user's function from C++ lets it be static, inline, overloaded or a template, and
/// makes C++ convert where its types are not the declared ones.
std::string adapterFor(const ExternFunction &function) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (DType type : function.parameters) {
    std::string name = cat("tile_argument_", parameters.size());
    parameters.push_back(cat(cudaTypeOf(ExternFunction::passedAs(type)), ' ', name));
    arguments.push_back(cat('(', cudaTypeOf(type), ')', name));
  }
  return cat("\n#line 1 \"the call of ", function.name, "\"\nextern \"C\" __device__ ",
             cudaTypeOf(ExternFunction::passedAs(function.result)), ' ', function.symbol(), '(',
             join(parameters), ") {\n  return (", cudaTypeOf(function.result), ')', function.name,
             '(', join(arguments), ");\n}\n");
}

} // namespace

void linkExterns(Artifact &artifact, const Sources &sources, const Target &target) {
  std::map<int, SourceFile> files;
  for (const ExternFunction &function : artifact.externs)
    files.emplace(function.source, sources.at(function.source)).first->second.text +=
        adapterFor(function);
  for (const auto &[index, file] : files)
    artifact.code =
        splice(artifact.code, Nvrtc(target).compile(file, target), cat("cu", index, '_'));
}

} // namespace tile::rt
