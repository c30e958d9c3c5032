#include "tools/tilec/Session.h"

#include "runtime/module/SourceLoader.h"

namespace tile::cli {

Session::Session(Selection given, Settings settings)
    : selection(std::move(given)),
      program(std::make_shared<Context>(std::move(settings)), readSource(selection.file)) {}

Kernel &Session::kernel(const Pins &morePins) {
  KernelOptions options{.check = selection.check};
  for (const std::string &pin : selection.pins)
    addPin(options.pins, pin);
  for (const auto &[name, value] : morePins)
    options.pins[name] = value;
  return program.kernel(program.module.listedEntry(selection.kernel), options);
}

std::pair<std::string, std::string> splitAssignment(const std::string &text) {
  size_t sign = text.find('=');
  return {text.substr(0, sign), text.substr(sign + 1)};
}

std::map<Key, Tuning> tuningsIn(DiskStore &store) {
  std::map<Key, Tuning> tunings;
  for (const DiskStore::File &file : store.list())
    if (file.key.kind == Key::Kind::Tuning)
      if (std::optional<Tuning> tuning = decodeTuning(store.peek(file.key).value_or("")))
        tunings[file.key] = *tuning;
  return tunings;
}

} // namespace tile::cli
