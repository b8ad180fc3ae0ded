#include "common/formats/csv/csv_decoder.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/formats/batch_builder.h"
#include "common/formats/csv/csv_header.h"
#include "common/formats/csv/csv_splitter.h"
#include "common/formats/utf8.h"

namespace weir::csv {
namespace {

using Fault = Splitter::Fault;

constexpr int kMostTitleLines = 10;

struct Delimiter {
  char character;
  std::string_view name;
  std::string_view spelling;
};

constexpr Delimiter kCommonDelimiters[] = {
    {';', "semicolons", ";"}, {'\t', "tabs", "\\t"}, {'|', "bars", "|"}, {',', "commas", ","}};

size_t IndexOf(std::span<const Field> fields, const std::string& name) {
  const auto found = std::find_if(fields.begin(), fields.end(),
                                  [&](const Field& field) { return field.name == name; });
  if (found == fields.end()) throw Invalid("the table has no column '{}'", name);
  return found - fields.begin();
}

// A column that is read.
struct Target {
  Slot* slot;
  size_t column;              // In the table.
  size_t cell;                // In a record.
  std::vector<Slot*> fields;  // For each field of a ROW in the table, null if it is not read.
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(const Schema& columns, const Schema& read, const Dialect& dialect)
      : columns_(columns), dialect_(dialect), splitter_(dialect_), rows_(read) {
    for (Slot& slot : rows_.slots()) {
      const size_t column = IndexOf(columns, slot.name());
      const auto declared = columns[column].type.fields();
      std::vector<Slot*> fields(declared.size());
      for (Slot& field : slot.fields()) fields[IndexOf(declared, field.name())] = &field;
      targets_.push_back({&slot, column, column, std::move(fields)});
    }
  }

  bool Start(Block& block) override {
    Block ahead = block;
    if (!PeekRecord(ahead)) return block.last;
    if (AdoptDeclaredDelimiter()) {
      splitter_.Consume(block = ahead);
      return Start(block);
    }
    AdoptDelimiterOfHeader(ahead);
    first_line_ = ahead.line;
    const Header header(columns_, splitter_.Texts());
    // Flink's users skip a header with other names by ignoring errors.
    if (header.IsComplete() || (header.IsLikely() && !dialect_.ignore_errors)) {
      block = ahead;
      const std::vector<size_t> positions = header.Positions();
      for (Target& target : targets_) target.cell = positions[target.column];
      width_ = splitter_.cells().size();
      has_header_ = true;
      dialect_.blanks_follow_delimiter = HasBlankAfterEachDelimiter();
      splitter_.Consume(block);
      return true;
    }
    return dialect_.ignore_errors || !MayBeTitle() || RefuseHeaderBelow(ahead, block);
  }

  Batch Decode(Block& block, size_t max_rows) override {
    for (; rows_.size() < max_rows && PeekRecord(block); splitter_.Consume(block)) {
      line_ = block.line;
      if (IsWellFormed()) {
        ReadRow();
      } else if (!dialect_.ignore_errors) {
        throw Explain();
      }
    }
    return rows_.Finish(block.buffer);
  }

 private:
  bool PeekRecord(Block& block) {
    for (; splitter_.Peek(block); splitter_.Consume(block)) {
      if (width_ == 1 || !IsEmptyLine()) return true;
    }
    return false;
  }

  // Bare delimiters are how Flink writes a row of NULLs, but below a header they are how a
  // spreadsheet writes an empty row.
  bool IsEmptyLine() const {
    const std::string_view text = splitter_.text();
    if (splitter_.cells().size() <= 1) return TrimBlanks(text).empty();
    return has_header_ && text.find_first_not_of(dialect_.delimiter) == std::string_view::npos;
  }

  bool MayAdopt(char delimiter) const {
    return !dialect_.delimiter_is_set && width_ > 1 && delimiter != dialect_.quote &&
           delimiter != dialect_.escape;
  }

  // From Excel's first line "sep=;".
  bool AdoptDeclaredDelimiter() {
    for (const Delimiter& common : kCommonDelimiters) {
      if (splitter_.text() != std::string("sep=") + common.character) continue;
      if (!MayAdopt(common.character)) break;
      dialect_.delimiter = common.character;
      return dialect_.delimiter_is_set = true;
    }
    return false;
  }

  // One that splits the first record into the names of all columns leaves no doubt.
  void AdoptDelimiterOfHeader(Block block) {
    const char usual = dialect_.delimiter;
    for (const Delimiter& common : kCommonDelimiters) {
      if (!MayAdopt(common.character)) continue;
      dialect_.delimiter = common.character;
      if (splitter_.Peek(block) && IsHeader()) return;
    }
    dialect_.delimiter = usual;
    splitter_.Peek(block);
  }

  bool HasBlankAfterEachDelimiter() const {
    const auto rest = splitter_.cells().subspan(1);
    return !rest.empty() && std::ranges::all_of(rest, [](const Cell& cell) {
      return !cell.quoted && cell.raw.starts_with(' ');
    });
  }

  bool MayBeTitle() const {
    const auto cells = splitter_.cells();
    const auto filled = [](const Cell& cell) { return !cell.raw.empty(); };
    return width_ > 1 &&
           (cells.size() != width_ || std::count_if(cells.begin(), cells.end(), filled) <= 1);
  }

  // Returns false if the block is too short to tell.
  bool RefuseHeaderBelow(Block ahead, Block& block) {
    for (int i = 0; i < kMostTitleLines; ++i) {
      splitter_.Consume(ahead);
      if (!PeekRecord(ahead)) return block.last;
      if (!IsHeader()) continue;
      block.line = first_line_;
      throw Invalid("there is a title or other text above the header on line {}; remove it",
                    ahead.line);
    }
    return true;
  }

  bool IsHeader() const { return Header(columns_, splitter_.Texts()).IsComplete(); }

  bool IsWellFormed() const {
    if (splitter_.fault() != Fault::kNone) return false;
    const auto cells = splitter_.cells();
    if (cells.size() < width_) return dialect_.ignore_errors;
    // Flink lets a delimiter end the line.
    return cells.size() == width_ || (cells.size() == width_ + 1 && cells.back().raw.empty());
  }

  void ReadRow() {
    const size_t row = rows_.AddRow();
    const auto cells = splitter_.cells();
    for (const Target& target : targets_) {
      if (target.cell >= cells.size()) continue;
      const Cell& cell = cells[target.cell];
      const std::string_view text = splitter_.TextOf(cell, scratch_);
      if (target.fields.empty()) {
        ReadValue(text, !cell.escaped, *target.slot, row);
      } else if (target.slot->type().id() == TypeId::kArray) {
        ReadElements(text, *target.slot, row);
      } else if (!text.empty() && text != dialect_.null_literal) {
        ReadFields(text, target, row);
      }
    }
    if (rows_.LastRowIsComplete()) return;
    if (!dialect_.ignore_errors) throw rows_.MissingValue();
    rows_.Truncate(row);
  }

  void ReadValue(std::string_view text, bool in_block, Slot& slot, size_t row) {
    if (text == dialect_.null_literal) return;
    if (in_block && slot.type().IsText()) return slot.Set<StringRef>(row, text);
    if (slot.Parse(row, text) || TrimBlanks(text).empty() || dialect_.ignore_errors) return;
    throw slot.BadValue(text, CauseOfBadValue(text));
  }

  void ReadElements(std::string_view text, Slot& array, size_t row) {
    if (text == dialect_.null_literal) return;
    array.SetPresent(row);
    const std::string& delimiter = dialect_.element_delimiter;
    for (size_t start = 0; !text.empty() && start <= text.size();) {
      const std::string_view part = text.substr(start, text.find(delimiter, start) - start);
      ReadValue(part, /*in_block=*/false, array.fields().front(), array.AddElement(row));
      start += part.size() + delimiter.size();
    }
  }

  void ReadFields(const std::string_view text, const Target& target, size_t row) {
    const std::string& delimiter = dialect_.element_delimiter;
    target.slot->SetPresent(row);
    size_t start = 0;
    size_t count = 0;
    for (; count < target.fields.size() && start <= text.size(); ++count) {
      const size_t end = std::min(text.find(delimiter, start), text.size());
      if (Slot* field = target.fields[count]) {
        ReadValue(text.substr(start, end - start), /*in_block=*/false, *field, row);
      }
      start = end + delimiter.size();
    }
    if (dialect_.ignore_errors || (count == target.fields.size() && start > text.size())) return;
    throw target.slot->BadValue(
        text, fmt::format("; it needs {} parts between '{}'", target.fields.size(), delimiter));
  }

  std::string CauseOfBadValue(std::string_view text) const {
    if (IsHeader()) return "; this line is a header, which only the first line may be";
    const auto is_digit = [](char c) { return IsDigit(c); };
    if (std::any_of(text.begin(), text.end(), is_digit)) return "";
    if (line_ == first_line_) {
      return "; if this line is a header, it must hold the names of the table's columns";
    }
    return fmt::format("; if it stands for NULL, set 'csv.null-literal' = {}", Quoted(text));
  }

  Error Explain() const {
    const std::string_view text = splitter_.text();
    switch (splitter_.fault()) {
      case Fault::kNotUtf8:
        return Invalid("{}", DescribeBadUtf8(text));
      case Fault::kTooManyCells:
        return Invalid("the record exceeds the limit of {} fields", Splitter::kMostCells);
      case Fault::kUnclosedQuote:
        return Invalid(
            "a quote is never closed in {}; if quotes are plain text, set "
            "'csv.disable-quote-character' = 'true'",
            Quoted(text));
      case Fault::kTextAfterQuote:
        return Invalid("text follows a closing quote in {}; {}", Quoted(text),
                       OtherDelimiter().value_or("a quote inside quotes is written twice, or "
                                                 "after the 'csv.escape-character'"));
      case Fault::kNone:
        break;
    }
    return Invalid("the record has {} field(s), but the {} has {} columns: {}; {}",
                   splitter_.cells().size(), has_header_ ? "header" : "table", width_, Quoted(text),
                   OtherDelimiter().value_or(CauseOfWrongWidth()));
  }

  // Advice, if another common delimiter would give the record enough cells.
  std::optional<std::string> OtherDelimiter() const {
    const std::string_view text = splitter_.text();
    for (const auto& [delimiter, name, spelling] : kCommonDelimiters) {
      const auto count = static_cast<size_t>(std::count(text.begin(), text.end(), delimiter));
      if (delimiter == dialect_.delimiter || count == 0 || count + 1 < width_) continue;
      return fmt::format(
          "its fields seem to be separated by {}, so set 'csv.field-delimiter' = '{}'", name,
          spelling);
    }
    return std::nullopt;
  }

  std::string CauseOfWrongWidth() const {
    if (splitter_.text().starts_with('#')) {
      return "if it is a comment, set 'csv.allow-comments' = 'true'";
    }
    if (splitter_.cells().size() < width_) return "remove titles, footers and cut-off lines";
    return dialect_.delimiter == ','
               ? "a text with a comma needs quotes, and a number a point instead of a decimal comma"
               : "a text that holds the delimiter needs quotes";
  }

  const Schema& columns_;
  Dialect dialect_;  // With what the file has shown.
  Splitter splitter_;
  BatchBuilder rows_;
  std::vector<Target> targets_;
  size_t width_ = columns_.size();  // The cells in a record.
  bool has_header_ = false;
  uint64_t first_line_ = 0;
  uint64_t line_ = 0;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Decoder> MakeDecoder(const Schema& columns, const Schema& read,
                                     const Dialect& dialect) {
  return std::make_unique<CsvDecoder>(columns, read, dialect);
}

}  // namespace weir::csv
