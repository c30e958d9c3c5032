#include "runtime/cache/Records.h"

#include "protocol/JsonCodec.h"
#include "runtime/support/Text.h"

#include <cstring>

namespace tile::json {

TILE_JSON_STRUCT(rt::Config, values, knobs);
TILE_JSON_STRUCT(rt::Tuning, winner, microseconds, kernel, gpu, architecture, smCount, arguments);

} // namespace tile::json

namespace tile::rt {
namespace {

/// The old path of each source file, with its new one.
class Moves {
public:
  void add(std::string_view from, const std::string &to) { paths.emplace(from, to); }

  void apply(Reply &reply) const {
    std::vector<std::string> lines = split(reply.diagnostics, '\n');
    for (std::string &line : lines)
      apply(line);
    reply.diagnostics = join(lines, "\n");
    if (auto *artifact = std::get_if<Artifact>(&reply.result))
      for (Remark &remark : artifact->remarks)
        apply(remark.position);
    if (auto *signature = std::get_if<ModuleSignature>(&reply.result)) {
      for (Entry &entry : signature->entries) {
        apply(entry.position);
        for (Requirement &requirement : entry.requirements)
          apply(requirement.position);
        apply(entry.body);
      }
    }
  }

private:
  void apply(std::string &line) const {
    for (const auto &[from, to] : paths) {
      if (line.starts_with(from + ':')) {
        line.replace(0, from.size(), to);
        return;
      }
    }
  }

  void apply(SourcePosition &position) const {
    if (auto found = paths.find(position.file); found != paths.end())
      position.file = found->second;
  }

  void apply(std::vector<HostStatement> &body) const {
    for (HostStatement &statement : body) {
      apply(statement.position);
      apply(statement.thenBody);
      apply(statement.elseBody);
    }
  }

  std::map<std::string, std::string> paths;
};

} // namespace

std::string pack(const std::vector<std::string_view> &parts) {
  std::string packed;
  for (std::string_view part : parts) {
    uint64_t size = part.size();
    packed.append(reinterpret_cast<const char *>(&size), sizeof size).append(part);
  }
  return packed;
}

std::optional<std::vector<std::string_view>> unpack(std::string_view packed) {
  std::vector<std::string_view> parts;
  while (!packed.empty()) {
    uint64_t size = 0;
    if (packed.size() < sizeof size)
      return std::nullopt;
    std::memcpy(&size, packed.data(), sizeof size);
    packed.remove_prefix(sizeof size);
    if (packed.size() < size)
      return std::nullopt;
    parts.push_back(packed.substr(0, size));
    packed.remove_prefix(size);
  }
  return parts;
}

std::string encodeReply(const Reply &reply, const Sources &sources) {
  std::string text = toJson(reply);
  std::vector<std::string_view> parts{text};
  for (const SourceFile &file : sources)
    parts.emplace_back(file.path);
  return pack(parts);
}

std::optional<Reply> decodeReply(std::string_view encoded, const Sources &sources) {
  auto parts = unpack(encoded);
  if (!parts || parts->size() != sources.size() + 1)
    return std::nullopt;
  Moves moves;
  for (size_t i = 0; i < sources.size(); ++i)
    moves.add((*parts)[i + 1], sources[i].path);
  std::string error;
  std::optional<Reply> reply = parseReply(parts->front(), error);
  if (reply)
    moves.apply(*reply);
  return reply;
}

std::string encodeCode(Code code, const Sources &sources) {
  // The PTX stays out of the JSON, so that a warm start does not parse it.
  std::string ptx;
  if (auto *artifact = std::get_if<Artifact>(&code.reply.result))
    ptx.swap(artifact->code);
  return pack({encodeReply(code.reply, sources), ptx, code.cubin, code.assemblerLog});
}

std::optional<Code> decodeCode(std::string_view encoded, const Sources &sources) {
  auto parts = unpack(encoded);
  if (!parts || parts->size() != 4)
    return std::nullopt;
  std::optional<Reply> reply = decodeReply((*parts)[0], sources);
  if (!reply)
    return std::nullopt;
  if (auto *artifact = std::get_if<Artifact>(&reply->result))
    artifact->code = (*parts)[1];
  return Code{std::move(*reply), std::string((*parts)[2]), std::string((*parts)[3])};
}

std::string Config::str() const {
  auto spell = [](const auto &pin) { return cat(pin.first, '=', pin.second); };
  return std::string(trim(cat(join(values, " ", spell), ' ', join(knobs, " ", spell))));
}

std::string encodeTuning(const Tuning &tuning) { return json::print(json::write(tuning)); }

std::optional<Tuning> decodeTuning(std::string_view encoded) {
  std::string error;
  return json::parse<Tuning>(encoded, error);
}

} // namespace tile::rt
