// tilec run
#include "tools/tilec/Invocation.h"
#include "tools/tilec/Npy.h"
#include "tools/tilec/Output.h"

#include <filesystem>
#include <iostream>
#include <set>

namespace tile::cli {

void run(const RunOptions &options) {
  Device device(options.device);
  Session session(options.selection);
  Invocation call(session, {}, options.inputs, options.seed, device);
  const Interface &interface = call.kernel->interface;

  std::multimap<int, std::string> saves;
  std::set<std::filesystem::path> paths;
  for (const std::string &save : options.saves) {
    auto [name, path] = splitAssignment(save);
    if (path.empty() || !paths.insert(std::filesystem::absolute(path).lexically_normal()).second)
      throw UsageError{cat("--save ", save, " needs a file of its own")};
    protectSources(path, session.program.module.sources);
    int port = call.portNamed(name);
    if (!interface.ports[port].isWritten())
      interface.refuse("'", name, "' is not written, so there is nothing to save");
    saves.emplace(port, path);
  }

  std::vector<int> outputsToMake;
  for (size_t port = 0; port < interface.ports.size(); ++port) {
    const Interface::Port &parameter = interface.ports[port];
    if (!parameter.isTensor() || call.arrays[port] ||
        (parameter.declared.optional && !saves.contains(port)))
      continue;
    if (parameter.declared.access != Access::Out)
      interface.refuse("the argument '", parameter.declared.name, "' (", parameter.typeText,
                       ") is missing");
    outputsToMake.push_back(port);
  }
  for (int port : outputsToMake)
    call.supplyZeros(port);

  call.upload();
  Frame frame = call.frame();
  call.kernel->launch(frame, device.site());
  session.context().count(Counter::Launches);
  call.download();

  Outputs files;
  for (const auto &[port, path] : saves)
    files.add(path, encodeNpy(*call.arrays[port]));
  files.commit();
  for (size_t port = 0; port < interface.ports.size(); ++port) {
    const std::string &name = interface.ports[port].declared.name;
    if (call.arrays[port] && interface.ports[port].isWritten() && !saves.contains(port))
      std::cout << name << " = " << call.arrays[port]->str(name.size() + 3) << '\n';
  }
  if (options.counters)
    std::cerr << join(counterNames, " ", [&](const char *name) {
      return cat(name, '=', session.context().counter(name));
    }) << '\n';
}

} // namespace tile::cli
