#include "common/data/batch_codec.h"

#include <algorithm>
#include <utility>

#include "common/data/packing.h"

// A batch is its row count, its change kinds and its columns. A column is its NULL mask, then its
// fields, or its values as they lie in memory, or each string with its length. Lists
// have the number of their elements, their values and their fields.
namespace weir {
namespace {

// A batch without columns has no bytes to bound its size.
constexpr uint64_t kMaxRows = 1 << 24;

template <typename T>
std::string_view BytesOf(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

void EncodeColumn(const Column& column, std::string& out) {
  PackString(BytesOf(column.nulls()), out);
  if (column.layout() == Layout::kList) {
    PackUnsigned(column.fields().front()->size(), out);
    out += BytesOf(column.Values<ListRef>());
  }
  if (column.type().IsNested()) {
    for (const ColumnPtr& field : column.fields()) EncodeColumn(*field, out);
  } else if (column.layout() == Layout::kString) {
    for (const StringRef& text : column.Values<StringRef>()) PackString(text.view(), out);
  } else {
    VisitLayout(column.layout(),
                [&]<typename T>(std::type_identity<T>) { out += BytesOf(column.Values<T>()); });
  }
}

class Decoder {
 public:
  explicit Decoder(std::string bytes)
      : buffer_(std::make_shared<const std::string>(std::move(bytes))), rest_(*buffer_) {}

  Batch Decode(const Schema& schema) {
    rows_ = UnpackUnsigned(rest_);
    Require(rows_ <= kMaxRows);
    Batch batch{.size = rows_};
    for (const char kind : BytePerRow(static_cast<uint8_t>(ChangeKind::kDelete))) {
      batch.kinds.push_back(static_cast<ChangeKind>(kind));
    }
    for (const Field& field : schema) batch.columns.push_back(DecodeColumn(field.type));
    Require(rest_.empty());
    return batch;
  }

 private:
  static void Require(bool holds) {
    if (!holds) throw Invalid("a batch is malformed, or does not fit its schema");
  }

  static void RequireAtMost(uint8_t most, std::string_view bytes) {
    Require(std::ranges::all_of(bytes, [&](uint8_t byte) { return byte <= most; }));
  }

  // One byte for each row, or none at all.
  std::string_view BytePerRow(uint8_t most) {
    const std::string_view bytes = UnpackString(rest_);
    Require(bytes.empty() || bytes.size() == rows_);
    RequireAtMost(most, bytes);
    return bytes;
  }

  ColumnPtr DecodeColumn(const Type& type) {
    const std::string_view nulls = BytePerRow(1);
    std::shared_ptr<Column> column;
    if (type.layout() == Layout::kRow) {
      std::vector<ColumnPtr> fields;
      for (const Field& field : type.fields()) fields.push_back(DecodeColumn(field.type));
      column = Column::MakeRow(type, rows_, std::move(fields));
    } else if (type.layout() == Layout::kList) {
      column = DecodeLists(type, nulls);
    } else {
      Require(rows_ <= rest_.size());  // Before allocating for them.
      column = Column::Make(type, rows_);
      VisitLayout(type.layout(), [&]<typename T>(std::type_identity<T>) {
        const std::span<T> values = column->MutableValues<T>();
        DecodeValues(values);
        for (size_t row = 0; row < nulls.size(); ++row) {
          if (nulls[row] != 0) values[row] = T();
        }
      });
      if (type.layout() == Layout::kString) column->Retain(buffer_);
    }
    if (!nulls.empty()) std::ranges::copy(nulls, column->MutableNulls().begin());
    return column;
  }

  std::shared_ptr<Column> DecodeLists(const Type& type, std::string_view nulls) {
    const uint64_t elements = UnpackUnsigned(rest_);
    Require(rows_ <= rest_.size() && elements <= rest_.size());
    std::vector<ListRef> lists(rows_);
    DecodeValues(std::span(lists));
    for (size_t row = 0; row < rows_; ++row) {
      if (!nulls.empty() && nulls[row] != 0) lists[row] = {};
      Require(uint64_t{lists[row].begin} + lists[row].size <= elements);
    }
    const size_t rows = std::exchange(rows_, elements);
    std::vector<ColumnPtr> fields;
    for (const Field& field : type.fields()) fields.push_back(DecodeColumn(field.type));
    rows_ = rows;
    return Column::MakeList(type, lists, std::move(fields));
  }

  void DecodeValues(std::span<StringRef> values) {
    for (StringRef& value : values) value = StringRef(UnpackString(rest_));
  }

  template <typename T>
  void DecodeValues(std::span<T> values) {
    const std::string_view bytes = UnpackBytes(values.size_bytes(), rest_);
    if constexpr (std::is_same_v<T, bool>) RequireAtMost(1, bytes);
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  }

  std::shared_ptr<const std::string> buffer_;
  std::string_view rest_;
  size_t rows_ = 0;  // Of the column in hand.
};

}  // namespace

void ThrowTruncated() { throw Invalid("packed data is malformed or ends too soon"); }

std::string EncodeBatch(const Batch& batch) {
  std::string bytes;
  bytes.reserve(ByteSizeOf(batch) + 16 * (batch.columns.size() + 1));
  PackUnsigned(batch.size, bytes);
  PackString(BytesOf<ChangeKind>(batch.kinds), bytes);
  for (const ColumnPtr& column : batch.columns) EncodeColumn(*column, bytes);
  return bytes;
}

Batch DecodeBatch(std::string bytes, const Schema& schema) {
  return Decoder(std::move(bytes)).Decode(schema);
}

}  // namespace weir
