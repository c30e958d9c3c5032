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

void addTarget(CLI::App &command, CompileOptions &options) {
  addSelection(command, options.selection);
  command.add_option("--arch", options.architecture, "The GPU architecture")
      ->capture_default_str()
      ->type_name("SM");
  addRepeated(command, "--without", options.absent, "NAME", "Leaves out an optional parameter");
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
  command->add_option("-o,--output", options->output, "Where to write it, if not to stdout")
      ->type_name("OUT");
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
  command
      ->add_option("ARGUMENTS", options->inputs, "x=in.npy  w='[1,2,3]'  q=random:64x128  eps=1e-6")
      ->check(isAssignment())
      ->type_name("");
  command->add_option("--device", options->device, "cpu, cuda or cuda:N; a GPU if there is one");
  addRepeated(*command, "--save", options->saves, "NAME=FILE", "Saves an output as .npy")
      ->check(isAssignment());
  command->add_option("--seed", options->seed, "Of the random inputs")->capture_default_str();
  command->add_flag("--counters", options->counters, "Prints the runtime's counters to stderr");
  command->callback([=] { run(*options); });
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
    for (auto add : {addCheck, addCompile, addRun, addExplain})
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
