// Rows of results, for people or for programs.
#pragma once

#include <string>
#include <vector>

namespace tile::cli {

struct Table {
  struct Column {
    std::string name;
    bool isNumber = false;
  };

  /// "table", "csv" or "json". An empty cell is null in JSON.
  std::string str(const std::string &format) const;

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

/// With its newline.
std::string csvLine(const std::vector<std::string> &cells);

} // namespace tile::cli
