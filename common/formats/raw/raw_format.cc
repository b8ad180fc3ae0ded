#include "common/formats/raw/raw_format.h"

#include "common/formats/batch_builder.h"
#include "common/formats/utf8.h"

namespace weir {
namespace {

class RawDecoder final : public Decoder {
 public:
  explicit RawDecoder(const Schema& read) : rows_(read) {}

  Batch Decode(Block& block, size_t max_rows) override {
    for (; !block.bytes.empty() && rows_.size() < max_rows; ++block.line) {
      const size_t end = block.bytes.find('\n');
      if (end == std::string_view::npos && !block.last) break;
      std::string_view line = block.bytes.substr(0, end);
      block.bytes.remove_prefix(std::min(line.size() + 1, block.bytes.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      const size_t row = rows_.AddRow();
      for (Slot& slot : rows_.slots()) {
        if (slot.type().IsText() && !IsUtf8(line)) throw Invalid("{}", DescribeBadUtf8(line));
        slot.Set<StringRef>(row, line);
      }
    }
    return rows_.Finish(block.buffer);
  }

 private:
  BatchBuilder rows_;
};

class RawEncoder final : public Encoder {
 public:
  explicit RawEncoder(const Field& column) : column_(column) {}

  void Encode(const Batch& batch, std::string& out) override {
    const Column& lines = *batch.columns.front();
    for (size_t row = 0; row < batch.size; ++row) {
      if (lines.IsNull(row)) {
        throw Invalid("column '{}': the raw format cannot write NULL; use WHERE or COALESCE",
                      column_.name);
      }
      out.append(lines.Values<StringRef>()[row].view()) += '\n';
    }
  }

 private:
  const Field& column_;
};

class RawFormat final : public Format {
 public:
  explicit RawFormat(Field column) : column_(std::move(column)) {}

  std::string_view FileExtension() const override { return ".txt"; }

  std::unique_ptr<Decoder> MakeDecoder(const Schema& read) const override {
    return std::make_unique<RawDecoder>(read);
  }

  std::unique_ptr<Encoder> MakeEncoder() const override {
    return std::make_unique<RawEncoder>(column_);
  }

 private:
  Field column_;
};

}  // namespace

std::unique_ptr<Format> MakeRawFormat(const Schema& columns, TableOptions& options) {
  if (columns.size() != 1) {
    throw Invalid("the raw format needs exactly one stored column, not {}", columns.size());
  }
  if (columns.front().type.layout() != Layout::kString) {
    throw NotImplemented("the raw format for {}", columns.front().type.ToString());
  }
  options.Choice("raw.charset", {"UTF-8", "UTF8"});
  options.Choice("raw.endianness", {"big-endian", "little-endian"});  // Text has none.
  return std::make_unique<RawFormat>(columns.front());
}

}  // namespace weir
