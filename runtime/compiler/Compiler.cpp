#include "runtime/compiler/Compiler.h"

#include "runtime/support/Error.h"

namespace tile::rt {

Reply readReply(std::string_view text) {
  std::string error;
  std::optional<Reply> reply = parseReply(text, error);
  if (!reply)
    fail(TILE_ERROR_COMPILER, "the compiler's reply cannot be read: ", error);
  return std::move(*reply);
}

void raiseFailure(const Reply &reply) {
  std::string_view message = trim(reply.diagnostics);
  switch (reply.status) {
  case ReplyStatus::Ok:
    return;
  case ReplyStatus::SourceError:
    fail(TILE_ERROR_SOURCE, message);
  case ReplyStatus::DoesNotFit:
    fail(TILE_ERROR_DOES_NOT_FIT, message);
  case ReplyStatus::RunError:
    fail(TILE_ERROR_RUN, message);
  case ReplyStatus::BadRequest:
    fail(TILE_ERROR_COMPILER, message);
  }
}

} // namespace tile::rt
