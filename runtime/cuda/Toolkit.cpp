#include "runtime/cuda/Toolkit.h"

#include "runtime/cuda/PtxText.h"
#include "runtime/support/Error.h"
#include "runtime/support/Installation.h"
#include "runtime/support/Process.h"

#include <cstdio>
#include <dlfcn.h>
#include <mutex>

namespace tile::rt {
namespace {

/// Each ends in a slash, and may hold bin/, include/ and lib/ or lib64/.
std::vector<std::string> toolkitRoots() {
  std::vector<std::string> roots;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (std::string root = environment(variable); !root.empty())
      roots.push_back(root + '/');
  roots.push_back(libraryFolder() + "../cuda/");           // What a build tree was built with.
  roots.push_back(libraryFolder() + "../../nvidia/cu13/"); // NVIDIA's wheels, beside ours.
  roots.emplace_back("/usr/local/cuda/");
  return roots;
}

/// As `Driver::version`, or 0 for a program that is no ptxas.
int ptxasVersion(const std::string &path) {
  static std::mutex mutex;
  static auto *versions = new std::map<std::string, int>;
  std::lock_guard lock(mutex);
  auto [known, isNew] = versions->emplace(path, 0);
  if (isNew) {
    std::string text = runProcess({path, "--version"}).value_or(ProcessResult()).printed;
    int major = 0;
    int minor = 0;
    if (size_t at = text.find("release "); at != std::string::npos)
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
      if (std::sscanf(text.c_str() + at, "release %3d.%2d", &major, &minor) == 2)
        known->second = major * 1000 + minor * 10;
  }
  return known->second;
}

std::vector<std::string> ptxasPaths() {
  std::vector<std::string> paths;
  for (const std::string &root : toolkitRoots())
    paths.push_back(root + "bin/ptxas");
  for (const std::string &folder : split(environment("PATH"), ':'))
    if (folder.starts_with('/'))
      paths.push_back(folder + "/ptxas");
  std::erase_if(paths, std::not_fn(isFile));
  return paths;
}

/// A driver loads the cubins of every toolkit of its own major version, and of older ones.
bool suitsDriver(int toolkitMajor, const Target &target) {
  return target.driverVersion == 0 || toolkitMajor <= target.driverVersion / 1000;
}

/// False where this ptxas cannot start or does not know the GPU.
bool runPtxas(const std::string &path, Code &code, const Target &target) {
  const Artifact &artifact = code.artifact();
  std::vector<std::string> command{path,         "-v", "-arch=" + target.machine,
                                   processInput, "-o", processOutput};
  if (hasLineInfo(artifact.code))
    command.emplace_back("-lineinfo");
  std::optional<ProcessResult> result = runProcess(command, artifact.code);
  if (!result || result->printed.find("'gpu-name'") != std::string::npos ||
      result->printed.find("could not be opened") != std::string::npos)
    return false;
  bool lacksRegisters = result->printed.find("Insufficient registers") != std::string::npos ||
                        result->printed.find("Register allocation failed") != std::string::npos;
  if (!result->succeeded || result->output.empty())
    fail(lacksRegisters ? TILE_ERROR_DOES_NOT_FIT : TILE_ERROR_COMPILER, path, " cannot assemble ",
         artifact.symbol, ":\n", trim(result->printed));
  code.cubin = std::move(result->output);
  code.assemblerLog = std::move(result->printed);
  return true;
}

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

void assemble(Code &code, const Target &target, const std::string &choice) {
  if (choice == "driver")
    return;
  if (!choice.empty()) {
    if (!runPtxas(choice, code, target))
      fail(TILE_ERROR_COMPILER, "TILE_ASSEMBLER is '", choice,
           "', which is neither 'driver' nor the path of a ptxas that knows ", target.machine);
    return;
  }
  for (const std::string &path : ptxasPaths()) {
    int version = ptxasVersion(path);
    if (version >= cudaVersionFor(code.artifact().code) && suitsDriver(version / 1000, target) &&
        runPtxas(path, code, target))
      return;
  }
}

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
