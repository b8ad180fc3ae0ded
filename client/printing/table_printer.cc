#include "client/printing/table_printer.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "common/data/value_text.h"
#include "common/formats/value_writer.h"

namespace weir {
namespace {

// A stream's columns start this wide, so that most never have to grow.
constexpr size_t kNumberRoom = 10;
constexpr size_t kTextRoom = 12;
// A wider value sticks out of its own row, so that it does not pad every other.
constexpr size_t kMaxColumnWidth = 200;

// Text that is safe for a terminal, and the number of cells that it takes there.
struct Cell {
  std::string text;
  size_t width = 0;

  void AppendAscii(std::string_view ascii) {
    text += ascii;
    width += ascii.size();
  }
};

// Control characters, line separators and the marks that reverse the direction of a line.
bool UpsetsTerminal(utf8proc_int32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string Escaped(utf8proc_int32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return fmt::format("\\u{:04x}", code);
}

void Fill(Cell& cell, std::string_view raw) {
  cell.text.clear();
  cell.width = 0;
  while (!raw.empty()) {
    const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(raw.data());
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(bytes, std::ssize(raw), &code);
    if (length < 0) {
      cell.AppendAscii(fmt::format("\\x{:02x}", bytes[0]));
    } else if (UpsetsTerminal(code)) {
      cell.AppendAscii(Escaped(code));
    } else {
      cell.text += raw.substr(0, length);
      cell.width += utf8proc_charwidth(code);
    }
    raw.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
}

class TablePrinter final : public Printer {
 public:
  TablePrinter(Schema schema, ResultShape shape)
      : schema_(std::move(schema)), updates_(shape == ResultShape::kUpdating) {
    if (updates_) AddColumn("op", /*room=*/0, /*right_aligned=*/false);
    for (const auto& [name, type] : schema_) {
      const size_t room = type.IsNumeric() ? kNumberRoom : type.IsText() ? kTextRoom : 0;
      AddColumn(name, shape == ResultShape::kOneBatch ? 0 : room, type.IsNumeric());
    }
  }

  void Append(const Batch& batch, std::string& out) override {
    if (batch.size == 0) return;
    FillCells(batch);
    const bool widened = WidenColumns();
    if (!has_header_) {
      AppendHeader(out);
    } else if (widened) {
      AppendRule(out);
    }
    for (size_t row = 0; row < batch.size; ++row) {
      AppendRow(std::span(cells_).subspan(row * layouts_.size(), layouts_.size()), out);
    }
  }

  void Finish(std::string& out) override { has_header_ ? AppendRule(out) : AppendHeader(out); }

 private:
  struct ColumnLayout {
    size_t width;
    bool right_aligned;
  };

  void AddColumn(std::string_view name, size_t room, bool right_aligned) {
    Fill(header_.emplace_back(), name);
    layouts_.push_back({std::clamp(header_.back().width, room, kMaxColumnWidth), right_aligned});
  }

  void FillCells(const Batch& batch) {
    cells_.resize(batch.size * layouts_.size());
    auto cell = cells_.begin();
    for (size_t row = 0; row < batch.size; ++row) {
      if (updates_) Fill(*cell++, ToString(batch.KindOf(row)));
      for (size_t i = 0; i < schema_.size(); ++i) {
        Fill(*cell++, TextOf(schema_[i].type, *batch.columns[i], row));
      }
    }
  }

  std::string_view TextOf(const Type& type, const Column& column, size_t row) {
    if (column.IsNull(row)) return "<NULL>";
    value_.clear();
    if (type.IsNested()) {
      AppendText(column, row, value_);
    } else {
      AppendScalar(type, column, row, {}, value_);
    }
    return value_;
  }

  bool WidenColumns() {
    bool widened = false;
    for (size_t i = 0; i < cells_.size(); ++i) {
      size_t& width = layouts_[i % layouts_.size()].width;
      if (cells_[i].width <= width || cells_[i].width > kMaxColumnWidth) continue;
      width = cells_[i].width;
      widened = true;
    }
    return widened;
  }

  void AppendHeader(std::string& out) {
    has_header_ = true;
    AppendRule(out);
    AppendRow(header_, out);
    AppendRule(out);
  }

  void AppendRule(std::string& out) const {
    for (const ColumnLayout& layout : layouts_) out.append("+").append(layout.width + 2, '-');
    out += "+\n";
  }

  void AppendRow(std::span<const Cell> cells, std::string& out) const {
    for (size_t i = 0; i < cells.size(); ++i) {
      const auto [width, right_aligned] = layouts_[i];
      const size_t padding = width - std::min(width, cells[i].width);
      out.append("| ").append(right_aligned ? padding : 0, ' ');
      out.append(cells[i].text).append(right_aligned ? 1 : padding + 1, ' ');
    }
    out += "|\n";
  }

  Schema schema_;
  bool updates_;
  bool has_header_ = false;
  std::vector<ColumnLayout> layouts_;  // The op column, if any, comes first.
  std::vector<Cell> header_;
  std::vector<Cell> cells_;  // Of the current batch, row by row.
  std::string value_;
};

}  // namespace

std::unique_ptr<Printer> MakeTablePrinter(Schema schema, ResultShape shape) {
  return std::make_unique<TablePrinter>(std::move(schema), shape);
}

}  // namespace weir
