// tilec bench: times a kernel over a sweep of shapes.
#include "runtime/tuner/Timer.h"
#include "tools/tilec/Invocation.h"
#include "tools/tilec/Sweep.h"
#include "tools/tilec/Table.h"

#include <iostream>
#include <unistd.h>

namespace tile::cli {
namespace {

std::vector<int64_t> doubling(const SweepAxis &, const Range &range) {
  if (range.step)
    return everyValue(range);
  std::vector<int64_t> values;
  for (int64_t value = range.first; value <= range.last; value = std::max<int64_t>(2 * value, 1))
    values.push_back(value);
  return values;
}

struct Measurement {
  /// The configuration in use, timed anew, and then each that the search tried.
  std::vector<std::pair<std::string, Trial>> results;
  /// Of every tensor once, and of an `inout` twice.
  uint64_t bytes = 0;
};

Measurement measure(Session &session, const Pins &point, const BenchOptions &options,
                    const Device &device) {
  Invocation call(session, point, options.inputs, options.seed, device);
  Measurement measurement;
  const std::vector<Interface::Port> &ports = call.kernel->interface.ports;
  for (size_t port = 0; port < ports.size(); ++port) {
    if (ports[port].isTensor() && !call.arrays[port] && !ports[port].declared.optional)
      call.supply(port);
    if (call.arrays[port])
      measurement.bytes +=
          call.arrays[port]->bytes.size() * (ports[port].declared.access == Access::InOut ? 2 : 1);
  }
  call.upload();

  std::vector<Trial> trials;
  Site site = device.site();
  site.trials = options.trials ? &trials : nullptr;
  auto launch = [&]() -> const std::string & {
    Frame frame = call.frame();
    return call.kernel->launch(frame, site);
  };
  std::string config = launch();
  Timer timer(*site.gpu, nullptr);
  std::vector<double> times(options.runs);
  for (double &time : times)
    time = timer.microseconds(launch);
  measurement.results.emplace_back(config, Trial{{}, median(times)});
  for (const Trial &trial : trials)
    measurement.results.emplace_back(trial.config.str(), trial);
  return measurement;
}

std::string firstLine(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

} // namespace

void bench(const BenchOptions &options) {
  std::vector<SweepAxis> axes = parseSweep(options.selection.pins, doubling);
  Device device(options.device);
  if (!device.site().gpu)
    throw UsageError{"bench needs a GPU"};
  Selection unpinned = options.selection;
  unpinned.pins.clear();
  Session session(unpinned);

  Table table;
  for (const auto &[name, value] : pointAt(axes, 0))
    table.columns.push_back({name, value.find_first_not_of("0123456789") == std::string::npos});
  table.columns.insert(table.columns.end(),
                       {{"microseconds", true}, {"GB/s", true}, {"config"}, {"note"}});

  bool showsProgress = isatty(STDERR_FILENO);
  for (size_t index = 0, count = pointCount(axes); index < count; ++index) {
    Pins point = pointAt(axes, index);
    if (showsProgress)
      std::cerr << "\r\33[K[" << index + 1 << '/' << count << "] " << describePoint(point);
    auto addRow = [&](std::initializer_list<std::string> cells) {
      std::vector<std::string> &row = table.rows.emplace_back();
      for (const auto &[name, value] : point)
        row.push_back(value);
      row.insert(row.end(), cells);
    };
    try {
      Measurement measurement = measure(session, point, options, device);
      const char *note = "";
      for (const auto &[config, trial] : measurement.results) {
        if (!trial.rejection.empty())
          addRow({"", "", config, "dropped: " + firstLine(trial.rejection)});
        else
          addRow({fixed(trial.microseconds, 2),
                  fixed(measurement.bytes / std::max(trial.microseconds, 1e-3) / 1e3, 1), config,
                  std::exchange(note, "trial")});
      }
    } catch (const Error &error) {
      // One point that is too large should not cost the rest of a long sweep.
      if (count == 1 ||
          (error.status != TILE_ERROR_MEMORY && error.status != TILE_ERROR_DOES_NOT_FIT))
        fail(error.status, error.what(), count > 1 ? "\nat " + describePoint(point) : "");
      addRow({"", "", "", "skipped: " + firstLine(error.what())});
    }
  }
  if (showsProgress)
    std::cerr << "\r\33[K";
  writeOutput(options.output, table.str(options.format));
}

} // namespace tile::cli
