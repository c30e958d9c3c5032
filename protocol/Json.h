// Requests and replies as JSON text. Enumerators go by name, and a missing field keeps its default.
// Strings hold any bytes: each is written as the code point of the same value.
#pragma once

#include "protocol/Artifact.h"
#include "protocol/CompilerApi.h"

#include <variant>

namespace tile {

struct ReferencesRequest {
  std::string text;
};

struct DescribeRequest {
  Sources sources;
};

using Request = std::variant<ReferencesRequest, DescribeRequest, CompileRequest, InterpretRequest>;

struct Reply {
  ReplyStatus status = ReplyStatus::Ok;
  std::string diagnostics;
  /// Nothing after a failure or an `InterpretRequest`.
  std::variant<std::monostate, std::vector<Reference>, ModuleSignature, Artifact> result;
};

/// Equal values give equal text, so the text can be hashed.
std::string toJson(const Request &request);
std::string toJson(const Reply &reply);

/// These give nothing for malformed text, and say why in `error`. They do not throw.
std::optional<Request> parseRequest(std::string_view text, std::string &error);
std::optional<Reply> parseReply(std::string_view text, std::string &error);

} // namespace tile
