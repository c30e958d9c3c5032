#include "tools/tilec/Table.h"

#include "runtime/support/Text.h"

#include <nlohmann/json.hpp>

namespace tile::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string asJson(const Table &table) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const auto &row : table.rows) {
    Json &object = list.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      Json &cell = object[table.columns[i].name];
      if (!row[i].empty())
        cell =
            table.columns[i].isNumber && Json::accept(row[i]) ? Json::parse(row[i]) : Json(row[i]);
    }
  }
  return list.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string csvCell(const std::string &cell) {
  if (cell.find_first_of(",\"\r\n") == std::string::npos)
    return cell;
  std::string quoted = "\"";
  for (char c : cell)
    quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void pad(Rows &rows, size_t column, bool toTheRight) {
  size_t width = 0;
  for (const auto &row : rows)
    width = std::max(width, row[column].size());
  for (auto &row : rows)
    row[column].insert(toTheRight ? 0 : row[column].size(), width - row[column].size(), ' ');
}

} // namespace

std::string csvLine(const std::vector<std::string> &cells) {
  return rt::join(cells, ",", csvCell) + '\n';
}

std::string Table::str(const std::string &format) const {
  if (format == "json")
    return asJson(*this);
  Rows all(1);
  for (const Column &column : columns)
    all[0].push_back(column.name);
  all.insert(all.end(), rows.begin(), rows.end());
  for (size_t i = 0; format == "table" && i < columns.size(); ++i)
    pad(all, i, columns[i].isNumber);
  std::string text;
  for (const auto &row : all) {
    std::string line = rt::join(row, "  ");
    text += format == "csv" ? csvLine(row) : line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

} // namespace tile::cli
