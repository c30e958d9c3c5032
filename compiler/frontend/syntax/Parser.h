#pragma once

#include "compiler/frontend/syntax/Ast.h"

#include <memory>

namespace tile::frontend {

/// Goes on after a syntax error, to find more. The tree then lacks the statements and
/// declarations that have one.
std::unique_ptr<ast::File> parse(std::string_view text, int file, std::vector<Report> &reports);

} // namespace tile::frontend
