#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/formats/csv/csv_dialect.h"
#include "common/formats/format.h"

namespace weir::csv {

// One field of a record, inside the block and without its quotes.
struct Cell {
  std::string_view raw;
  bool quoted = false;
  bool escaped = false;  // Whether `raw` holds escapes or doubled quotes.
};

// Finds the records of a block, and their cells. A line ends with LF, CR LF or CR.
class Splitter {
 public:
  enum class Fault : uint8_t { kNone, kUnclosedQuote, kTextAfterQuote, kTooManyCells, kNotUtf8 };

  static constexpr size_t kMostCells = 100'000;

  // `dialect` must outlive it.
  explicit Splitter(const Dialect& dialect) : dialect_(dialect) {}

  // Consumes blank lines and comments, and splits the record after them without consuming it.
  // Returns false if the block holds no whole record.
  bool Peek(Block& block);
  void Consume(Block& block) const;

  // Of that record.
  std::string_view text() const { return text_; }
  std::span<const Cell> cells() const { return cells_; }
  Fault fault() const { return fault_; }
  std::vector<std::string> Texts() const;

  // It lies in `scratch` if the cell is escaped.
  std::string_view TextOf(const Cell& cell, std::string& scratch) const {
    return cell.escaped ? Unescape(cell, scratch) : cell.raw;
  }

 private:
  // Each returns the byte after the cell, or null if the block may have cut it off.
  const char* ReadBare(const char* at, const Block& block);
  const char* ReadQuoted(const char* at, const Block& block);

  bool Split(const Block& block);
  const char* FindSpecial(const char* at, char special) const;
  const char* SkipEscape(const char* at, const char* end);
  std::string_view Unescape(const Cell& cell, std::string& scratch) const;

  const Dialect& dialect_;
  std::vector<Cell> cells_;
  std::string_view text_;  // Without the line's end.
  size_t size_ = 0;        // With it.
  uint64_t lines_ = 0;
  Fault fault_ = Fault::kNone;
};

}  // namespace weir::csv
