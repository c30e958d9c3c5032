// tilec bench: times a kernel over a sweep of shapes.
#include "runtime/tuner/Timer.h"
#include "tools/tilec/Invocation.h"
#include "tools/tilec/Output.h"
#include "tools/tilec/Replay.h"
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

/// Of every tensor once, and of an `inout` twice.
uint64_t bytesMoved(const Interface &interface, const Frame &frame) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < interface.ports.size(); ++i)
    if (const Interface::Port &port = interface.ports[i]; port.isTensor() && frame.present[i])
      bytes += frame.tensors[i].range.size() * (port.declared.access == Access::InOut ? 2 : 1);
  return bytes;
}

double coldMicroseconds(Gpu &gpu, const std::function<void(CUstream)> &enqueue, int runs) {
  Timer timer(gpu, nullptr);
  std::vector<double> times(runs);
  for (double &time : times)
    time = timer.microseconds([&] { enqueue(nullptr); });
  return median(times);
}

std::string firstLine(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

/// Microseconds, GB/s, configuration and note.
using Cells = std::array<std::string, 4>;

/// The configuration in use, timed anew, and then each that the search tried.
std::vector<Cells> measure(Session &session, const Pins &point, const BenchOptions &options,
                           const Device &device) {
  Invocation call(session, point, options.inputs, options.seed, device);
  const Interface &interface = call.kernel->interface;
  for (size_t i = 0; i < interface.ports.size(); ++i)
    if (interface.ports[i].isTensor() && !call.arrays[i] && !interface.ports[i].declared.optional)
      call.supplyRandom(i);
  call.upload();

  std::vector<Trial> trials;
  Site site = device.site();
  site.trials = options.trials ? &trials : nullptr;
  auto launch = [&](CUstream stream) -> const std::string & {
    Frame frame = call.frame();
    site.stream = stream;
    return call.kernel->launch(frame, site);
  };
  std::string config = launch(nullptr);
  double time = options.graph ? replayMicroseconds(launch, options.runs)
                              : coldMicroseconds(*site.gpu, launch, options.runs);

  uint64_t bytes = bytesMoved(interface, call.frame());
  auto timed = [&](double microseconds, const std::string &text, const char *note) {
    return Cells{fixed(microseconds, 2), fixed(bytes / std::max(microseconds, 1e-3) / 1e3, 1), text,
                 note};
  };
  std::vector<Cells> rows{timed(time, config, "")};
  for (const Trial &trial : trials)
    rows.push_back(trial.rejection.empty() ? timed(trial.microseconds, trial.config.str(), "trial")
                                           : Cells{"", "", trial.config.str(),
                                                   "dropped: " + firstLine(trial.rejection)});
  return rows;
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
  bool namesGpu = options.format != "table";
  if (namesGpu)
    table.columns.push_back({"gpu"});

  // CSV goes out row by row, so that a sweep that is cut short leaves what it has.
  bool streams = options.format == "csv";
  protectSources(options.output, session.program.module.sources);
  Output output(options.output);

  auto showProgress = [shows = isatty(STDERR_FILENO)](const std::string &text) {
    if (shows)
      std::cerr << "\r\33[K" << text;
  };
  for (size_t index = 0, count = pointCount(axes); index < count; ++index) {
    Pins point = pointAt(axes, index);
    showProgress(cat('[', index + 1, '/', count, "] ", describePoint(point)));
    std::vector<Cells> results;
    try {
      results = measure(session, point, options, device);
    } catch (const Error &error) {
      // One point that is too large should not cost the rest of a long sweep.
      if (count == 1 ||
          (error.status != TILE_ERROR_MEMORY && error.status != TILE_ERROR_DOES_NOT_FIT))
        fail(error.status, error.what(), count > 1 ? "\nat " + describePoint(point) : "");
      results = {{"", "", "", "skipped: " + firstLine(error.what())}};
    }
    showProgress("");
    for (const Cells &cells : results) {
      std::vector<std::string> &row = table.rows.emplace_back();
      for (const auto &[name, value] : point)
        row.push_back(value);
      row.insert(row.end(), cells.begin(), cells.end());
      if (namesGpu)
        row.push_back(device.site().gpu->model);
      if (streams)
        output.write(table.rows.size() == 1 ? table.str("csv") : csvLine(row));
    }
  }
  if (!streams)
    output.write(table.str(options.format));
}

} // namespace tile::cli
