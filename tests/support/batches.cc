#include "tests/support/batches.h"

#include <absl/strings/str_split.h>

#include "common/data/value_text.h"

namespace weir::testing {

ColumnPtr ColumnOf(const Type& type, const std::vector<Cell>& cells) {
  auto column = Column::Make(type, cells.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    const Cell& cell = cells[row];
    if (!cell) {
      column->SetNull(row);
    } else if (!ParserFor(type)(*cell, *column, row)) {
      throw Invalid("'{}' is no {}", *cell, type.ToString());
    }
  }
  return column;
}

Batch BatchOf(const Schema& schema, const std::vector<std::string>& rows) {
  Batch batch{.size = rows.size()};
  std::vector<std::vector<Cell>> cells(schema.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    std::vector<std::string> parts = absl::StrSplit(rows[row], '|');
    for (const auto kind : {ChangeKind::kInsert, ChangeKind::kUpdateBefore,
                            ChangeKind::kUpdateAfter, ChangeKind::kDelete}) {
      if (parts.size() <= schema.size() || parts[0] != ToString(kind)) continue;
      batch.kinds.resize(rows.size());
      batch.kinds[row] = kind;
      parts.erase(parts.begin());
    }
    WEIR_CHECK(parts.size() == schema.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      cells[i].push_back(parts[i] == "NULL" ? Cell() : Cell(parts[i]));
    }
  }
  for (size_t i = 0; i < schema.size(); ++i) {
    batch.columns.push_back(ColumnOf(schema[i].type, cells[i]));
  }
  return batch;
}

std::vector<std::string> RowsOf(const Batch& batch) {
  std::vector<std::string> rows(batch.size);
  for (size_t row = 0; row < batch.size; ++row) {
    std::string& text = rows[row];
    if (batch.KindOf(row) != ChangeKind::kInsert) text.append(ToString(batch.KindOf(row))) += '|';
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      if (i > 0) text += '|';
      AppendText(*batch.columns[i], row, text);
    }
  }
  return rows;
}

}  // namespace weir::testing
