// The command line of tilec. The exit status is 0, 1 for an error, and 2 for wrong usage.
#include "runtime/support/Error.h"
#include "tools/tilec/Commands.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

using namespace tile;
using namespace tile::cli;

namespace {

/// An option that may be repeated, with one value each time, so that it swallows no positional.
CLI::Option *addRepeated(CLI::App &command, const char *name, std::vector<std::string> &values,
                         const char *form, const char *help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name(form);
}

/// The parser alone would take 010 for octal, and wrap a negative number.
template <std::integral Number>
CLI::Option *addNumber(CLI::App &command, const char *name, Number &value, const char *help) {
  return command.add_option(name, value, help)->check([](const std::string &text) {
    bool isDecimal = text.find_first_not_of("0123456789") == std::string::npos &&
                     (text == "0" || !text.starts_with('0'));
    return isDecimal ? "" : "it must be digits, without a leading zero";
  });
}

CLI::Validator isAssignment() {
  return {[](const std::string &text) -> std::string {
            size_t sign = text.find('=');
            return sign > 0 && sign != std::string::npos ? "" : "'" + text + "' is not NAME=VALUE";
          },
          ""};
}

void addFile(CLI::App &command, std::string &file) {
  command.add_option("FILE", file, "A .tile file")->required()->type_name("");
}

void addSelection(CLI::App &command, Selection &selection) {
  addFile(command, selection.file);
  command.add_option("-k,--kernel", selection.kernel, "The entry point, if there are several")
      ->type_name("NAME");
  addRepeated(command, "-D,--define", selection.pins, "NAME=VALUE",
              "Binds a type, dimension, constant, tuned name or knob")
      ->check(isAssignment());
  command.add_flag("--check", selection.check,
                   "Keeps asserts on the GPU; finds conflicts between blocks on the CPU");
}

void addLayouts(CLI::App &command, std::vector<std::string> &absent,
                std::vector<std::string> &transposed) {
  addRepeated(command, "--without", absent, "NAME", "Leaves out an optional parameter");
  addRepeated(command, "--transposed", transposed, "NAME",
              "Takes a tensor to be a view with its last two axes swapped");
}

void addInputs(CLI::App &command, std::vector<std::string> &inputs, uint64_t &seed) {
  command.add_option("ARGUMENTS", inputs, "x=in.npy  w='[1,2,3]'  q=random:64x128  eps=1e-6")
      ->check(isAssignment())
      ->type_name("");
  addNumber(command, "--seed", seed, "Of the random inputs")->capture_default_str();
}

void addFormat(CLI::App &command, std::string &format) {
  command.add_option("--format", format)
      ->check(CLI::IsMember({"table", "csv", "json"}))
      ->capture_default_str();
}

CLI::Option *addOutput(CLI::App &command, std::string &path, const char *help) {
  return command.add_option("-o,--output", path, help)->type_name("OUT");
}

void addTarget(CLI::App &command, CompileOptions &options) {
  addSelection(command, options.selection);
  command.add_option("--arch", options.architecture, "The GPU architecture")
      ->capture_default_str()
      ->type_name("SM");
  addLayouts(command, options.absent, options.transposed);
}

void addCheck(CLI::App &app) {
  auto selection = std::make_shared<Selection>();
  CLI::App *command = app.add_subcommand("check", "Reports the errors in a file");
  addFile(*command, selection->file);
  command->callback([=] { check(*selection); });
}

void addCompile(CLI::App &app) {
  auto options = std::make_shared<CompileOptions>();
  CLI::App *command = app.add_subcommand("compile", "Compiles a kernel; needs no GPU");
  addTarget(*command, *options);
  command->add_option("--emit", options->emit, "What to write")
      ->check(CLI::IsMember({"tile", "llvm", "ptx", "cubin"}))
      ->capture_default_str();
  addOutput(*command, options->output, "Where to write it, if not to stdout");
  command->callback([=] { compile(*options); });
}

void addExplain(CLI::App &app) {
  auto options = std::make_shared<CompileOptions>();
  CLI::App *command =
      app.add_subcommand("explain", "Shows the path that each line takes on a GPU, or why not");
  addTarget(*command, *options);
  command->callback([=] { explain(*options); });
}

void addRun(CLI::App &app) {
  auto options = std::make_shared<RunOptions>();
  CLI::App *command = app.add_subcommand("run", "Runs a kernel, and prints or saves its outputs");
  addSelection(*command, options->selection);
  addInputs(*command, options->inputs, options->seed);
  command->add_option("--device", options->device, "cpu, cuda or cuda:N; a GPU if there is one");
  addRepeated(*command, "--save", options->saves, "NAME=FILE", "Saves an output as .npy")
      ->check(isAssignment());
  command->add_flag("--counters", options->counters, "Prints the runtime's counters to stderr");
  command->callback([=] { run(*options); });
}

void addBench(CLI::App &app) {
  auto options = std::make_shared<BenchOptions>();
  CLI::App *command = app.add_subcommand("bench", "Times a kernel on a GPU over a sweep of shapes");
  command->footer("-D takes lists and ranges: -D T=f16,bf16 -D M,N=256..8192 -D K=64..512:64.\n"
                  "A range doubles unless it has a step.");
  addSelection(*command, options->selection);
  addInputs(*command, options->inputs, options->seed);
  command->add_option("--device", options->device, "cuda or cuda:N");
  addNumber(*command, "--runs", options->runs, "How many runs each time comes from")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  command->add_flag("--graph", options->graph, "Times replays of a CUDA graph, with a warm L2");
  command->add_flag("--trials", options->trials, "Tunes anew, and lists each configuration tried");
  addFormat(*command, options->format);
  addOutput(*command, options->output, "Where to write the results, if not to stdout");
  command->callback([=] { bench(*options); });
}

void addBuild(CLI::App &app) {
  auto options = std::make_shared<BuildOptions>();
  CLI::App *command = app.add_subcommand("build", "Compiles ahead, into a bundle; needs no GPU");
  addFile(*command, options->file);
  addRepeated(*command, "-k,--kernel", options->kernels, "NAME", "An entry point; all by default");
  addRepeated(*command, "-D,--define", options->pins, "NAME=VALUES",
              "What to cover: T=f16,bf16  M=1..4096  K=64..8192:64")
      ->check(isAssignment());
  addRepeated(*command, "--arch", options->architectures, "SM,...", "sm_90a by default")
      ->delimiter(',');
  addLayouts(*command, options->absent, options->transposed);
  addOutput(*command, options->output, "The bundle")->required();
  command->add_option("--depfile", options->depfile, "Lists the files read, for make or ninja")
      ->type_name("FILE");
  command->callback([=] { build(*options); });
}

void addCache(CLI::App &app) {
  CLI::App *cache = app.add_subcommand("cache", "Shows and tends the cache on disk");
  cache->require_subcommand(1);
  auto format = std::make_shared<std::string>("table");
  auto text = std::make_shared<std::string>();
  addFormat(*cache->add_subcommand("list", "Lists the tuning results")->callback([=] {
    listCache(*format);
  }),
            *format);
  cache->add_subcommand("stats", "Shows the folder and its size")->callback(showCacheStats);
  cache->add_subcommand("prune", "Removes the entries that were used longest ago")
      ->callback([=] { pruneCache(*text); })
      ->add_option("--size", *text, "What may remain, such as 500M; the cap by default");
  cache->add_subcommand("clear", "Removes every entry")->callback([] { pruneCache("0"); });
  cache->add_subcommand("export", "Writes the tuning results to a file")
      ->callback([=] { exportTunings(*text); })
      ->add_option("FILE", *text)
      ->required();
  cache->add_subcommand("import", "Adds the tuning results of such a file")
      ->callback([=] { importTunings(*text); })
      ->add_option("FILE", *text)
      ->required();
}

void addServe(CLI::App &app) {
  auto options = std::make_shared<ServeOptions>();
  CLI::App *command = app.add_subcommand("serve", "Compiles for this user's other processes");
  command->add_option("SOCKET", options->socket, "Where to listen; clients set TILE_SERVICE to it")
      ->envname("TILE_SERVICE")
      ->required();
  addNumber(*command, "-j,--jobs", options->jobs,
            "Compiles at a time; one for each core by default")
      ->check(CLI::Range(1, 1024));
  addNumber(*command, "--time-limit", options->timeLimitSeconds, "Seconds for one compile")
      ->check(CLI::Range(1, 540))
      ->capture_default_str();
  command->add_option("--max-request", options->maxRequest, "The largest request")
      ->capture_default_str();
  command->callback([=] { serve(*options); });

  auto words = std::make_shared<std::vector<std::string>>();
  app.add_subcommand("serve-one")
      ->group("")
      ->callback([=] { serveOne(words->at(0), words->at(1)); })
      ->add_option("COMPILER", *words)
      ->expected(2)
      ->required();
}

void addLsp(CLI::App &app) {
  CLI::App *command = app.add_subcommand("lsp", "Serves an editor: errors, types and definitions");
  command->add_flag("--stdio")->description("Changes nothing; some editors pass it");
  command->callback(lsp);
}

int report(std::string_view message, int status) {
  bool isLocated = message.substr(0, message.find('\n')).find(": error: ") != std::string::npos;
  std::cerr << (isLocated ? "" : "tilec: error: ") << message << '\n';
  return status;
}

} // namespace

int main(int argc, char **argv) {
  CLI::App app("Checks, compiles and runs .tile kernels.", "tilec");
  try {
    app.set_version_flag("--version", rt::cat("tilec ", TILE_VERSION_MAJOR, '.', TILE_VERSION_MINOR,
                                              '.', TILE_VERSION_PATCH));
    app.require_subcommand(0, 1);
    for (auto add :
         {addCheck, addCompile, addRun, addBench, addExplain, addBuild, addCache, addServe, addLsp})
      add(app);
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return 2;
    }
    return std::cout.flush() ? 0 : report("cannot write to stdout", 1);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const UsageError &error) {
    return report(error.message, 2);
  } catch (const std::bad_alloc &) {
    return report("out of memory", 1);
  } catch (const std::exception &error) {
    return report(error.what(), 1);
  }
}
