#include "protocol/Json.h"

#include "protocol/JsonCodec.h"

namespace tile::json {

std::string widen(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (unsigned char byte : bytes) {
    if (byte >= 0x80)
      text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte & (byte >= 0x80 ? 0xBF : 0x7F));
  }
  return text;
}

std::string narrow(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    auto lead = static_cast<unsigned char>(text[i]);
    if (lead > 0xC3)
      throw std::invalid_argument("a string holds a code point above U+00FF");
    // The parser has checked the UTF-8, so a second byte follows.
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3F));
  }
  return bytes;
}

void refuse(std::string_view expected, const Value &found) {
  throw std::invalid_argument("expected " + std::string(expected) + ", but found " +
                              (found.is_structured() ? found.type_name() : found.dump()));
}

std::string print(const Value &value) { return value.dump(); }

Value parseValue(std::string_view text) {
  constexpr int maxDepth = 4096;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"')
      quoted = !quoted;
    else if (quoted)
      i += c == '\\';
    else
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (depth > maxDepth)
      throw std::invalid_argument("the JSON is nested too deeply");
  }
  return Value::parse(text);
}

TILE_JSON_NAMES(Expr::Kind, "literal", "name", "present", "isType", "apply");
TILE_JSON_STRUCT(TypeRef, fixed, variable);
TILE_JSON_STRUCT(Expr, kind, type, literal, name, fn, operands);

TILE_JSON_NAMES(Access, "in", "out", "inout");
TILE_JSON_NAMES(Parameter::Kind, "tensor", "scalar", "constant");
TILE_JSON_NAMES(ViewIndex::Kind, "position", "range", "whole", "new");
TILE_JSON_NAMES(HostStatement::Kind, "let", "alias", "scratch", "call", "if");
TILE_JSON_NAMES(Entry::Kind, "kernel", "host");
TILE_JSON_STRUCT(SourcePosition, file, line, column);
TILE_JSON_STRUCT(Parameter, name, kind, access, optional, type, shape, defaultValue);
TILE_JSON_STRUCT(TypeVariable, name, allowed);
TILE_JSON_STRUCT(Dimension, name, compiledIn);
TILE_JSON_STRUCT(Requirement, condition, text, position);
TILE_JSON_STRUCT(Tunable, name, values);
TILE_JSON_STRUCT(ViewIndex, kind, bounds);
TILE_JSON_STRUCT(View, tensor, indices);
TILE_JSON_STRUCT(CallArgument, parameter, tensor, scalar);
TILE_JSON_STRUCT(HostStatement, kind, position, name, value, view, type, shape, arguments, thenBody,
                 elseBody);
TILE_JSON_STRUCT(Entry, name, kind, imported, position, parameters, types, dimensions, requirements,
                 tunables, grid, body);
TILE_JSON_STRUCT(ModuleSignature, entries);

TILE_JSON_NAMES(Emit, "tile", "llvm", "ptx");
TILE_JSON_NAMES(Request, "references", "describe", "compile", "interpret");
TILE_JSON_STRUCT(SourceFile, path, text, references);
TILE_JSON_STRUCT(TensorClass, unitAxis, alignment, mappable, mayOverlap);
TILE_JSON_STRUCT(Specialization, entry, types, constants, absent, tensors, narrow, check);
TILE_JSON_STRUCT(HostTensor, address, strides);
TILE_JSON_STRUCT(ReferencesRequest, text);
TILE_JSON_STRUCT(DescribeRequest, sources);
TILE_JSON_STRUCT(CompileRequest, sources, specialization, architecture, knobs, emit);
TILE_JSON_STRUCT(InterpretRequest, sources, specialization, tensors, scalars);

TILE_JSON_NAMES(KernelArgument::Kind, "address", "stride", "value", "tensorMap");
TILE_JSON_STRUCT(TensorMapPlan, axes, box, swizzleBytes);
TILE_JSON_STRUCT(KernelArgument, kind, name, axis, map);
TILE_JSON_STRUCT(ExternFunction, name, source, parameters, result);
TILE_JSON_STRUCT(Remark, position, text);
TILE_JSON_STRUCT(Artifact, code, symbol, architecture, arguments, threads, sharedBytes, cluster,
                 pointsPerBlock, persistent, dependentLaunch, knobs, alternatives, externs,
                 remarks);

TILE_JSON_NAMES(ReplyStatus, "ok", "sourceError", "doesNotFit", "runError", "badRequest");
TILE_JSON_NAMES(decltype(Reply::result), "none", "references", "signature", "artifact");
TILE_JSON_STRUCT(Reference, path, isImport, line, column);
TILE_JSON_STRUCT(Reply, status, diagnostics, result);

} // namespace tile::json

namespace tile {

std::string toJson(const Request &request) { return json::print(json::write(request)); }

std::string toJson(const Reply &reply) { return json::print(json::write(reply)); }

std::optional<Request> parseRequest(std::string_view text, std::string &error) {
  return json::parse<Request>(text, error);
}

std::optional<Reply> parseReply(std::string_view text, std::string &error) {
  return json::parse<Reply>(text, error);
}

} // namespace tile
