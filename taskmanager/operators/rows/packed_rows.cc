#include "taskmanager/operators/rows/packed_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "common/data/packing.h"

// An integer is zigzagged and loses its high zero bytes. A ROW is its fields, and a collection is
// the fields of each element in turn.
namespace weir {
namespace {

constexpr char kNull = 0;

void AppendValue(std::string_view bytes, std::string& row) {
  PackUnsigned(bytes.size() + 1, row);
  row += bytes;
}

// The fields of a NULL row have no bytes at all.
std::optional<std::string_view> ConsumeValue(std::string_view& row) {
  const uint64_t size = row.empty() ? 0 : UnpackUnsigned(row);
  if (size == 0) return std::nullopt;
  return UnpackBytes(size - 1, row);
}

size_t SignificantBytes(uint64_t bits) { return (std::bit_width(bits) + 7) / 8; }
size_t SignificantBytes(UInt128 bits) {
  const auto high = static_cast<uint64_t>(bits >> 64);
  return high == 0 ? SignificantBytes(static_cast<uint64_t>(bits)) : 8 + SignificantBytes(high);
}

template <typename T>
void AppendScalar(const T& value, std::string& row) {
  if constexpr (std::is_same_v<T, StringRef>) {
    AppendValue(value.view(), row);
  } else {
    UnsignedOf<T> bits = 0;
    if constexpr (std::is_same_v<T, double>) {
      bits = std::bit_cast<uint64_t>(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      bits = value;
    } else {
      bits = static_cast<UnsignedOf<T>>(value) << 1;
      if (value < 0) bits = ~bits;
    }
    const size_t size = SignificantBytes(bits);
    std::array<char, 1 + sizeof bits> bytes{static_cast<char>(size + 1)};
    std::memcpy(bytes.data() + 1, &bits, sizeof bits);
    row.append(bytes.data(), size + 1);
  }
}

template <typename T>
T ReadScalar(std::string_view bytes, Column& column) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return column.Store(bytes);
  } else {
    UnsignedOf<T> bits = 0;
    for (size_t i = bytes.size(); i-- > 0;) bits = bits << 8 | static_cast<uint8_t>(bytes[i]);
    if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(bits);
    } else if constexpr (std::is_same_v<T, bool>) {
      return bits != 0;
    } else {
      return static_cast<T>((bits & 1) != 0 ? ~(bits >> 1) : bits >> 1);
    }
  }
}

void PackColumn(const Column& column, std::span<std::string> rows);

void PackNestedColumn(const Column& column, std::span<std::string> rows) {
  const bool is_list = column.layout() == Layout::kList;
  std::vector<std::string> elements(is_list ? column.fields().front()->size() : column.size());
  for (const ColumnPtr& field : column.fields()) PackColumn(*field, elements);
  std::string bytes;
  for (RowIndex row = 0; row < rows.size(); ++row) {
    if (column.IsNull(row)) {
      rows[row] += kNull;
      continue;
    }
    const ListRef list = is_list ? column.Values<ListRef>()[row] : ListRef{row, 1};
    bytes.clear();
    for (RowIndex i = list.begin; i < list.end(); ++i) bytes += elements[i];
    AppendValue(bytes, rows[row]);
  }
}

void PackColumn(const Column& column, std::span<std::string> rows) {
  if (column.type().IsNested()) return PackNestedColumn(column, rows);
  VisitLayout(column.layout(), [&]<typename T>(std::type_identity<T>) {
    const auto values = column.Values<T>();
    for (size_t row = 0; row < rows.size(); ++row) {
      if (column.IsNull(row)) {
        rows[row] += kNull;
      } else {
        AppendScalar(values[row], rows[row]);
      }
    }
  });
}

ColumnPtr UnpackColumn(const Type& type, std::span<std::string_view> rows);

ColumnPtr UnpackNestedColumn(const Type& type, std::span<std::string_view> rows) {
  const bool is_list = type.layout() == Layout::kList;
  std::vector<std::string_view> elements;
  std::vector<ListRef> lists(is_list ? rows.size() : 0);
  std::vector<size_t> null_rows;
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto value = ConsumeValue(rows[row]);
    if (!value) null_rows.push_back(row);
    std::string_view bytes = value.value_or("");
    if (!is_list) {
      elements.push_back(bytes);
    } else if (value) {
      for (lists[row].begin = elements.size(); !bytes.empty(); ++lists[row].size) {
        elements.push_back(bytes);
        for (size_t field = 0; field < type.fields().size(); ++field) ConsumeValue(bytes);
      }
    }
  }
  std::vector<ColumnPtr> fields;
  for (const Field& field : type.fields()) fields.push_back(UnpackColumn(field.type, elements));
  auto column = is_list ? Column::MakeList(type, lists, std::move(fields))
                        : Column::MakeRow(type, rows.size(), std::move(fields));
  for (const size_t row : null_rows) column->SetNull(row);
  return column;
}

// Reads one value from the front of each row, and leaves the rest there.
ColumnPtr UnpackColumn(const Type& type, std::span<std::string_view> rows) {
  if (type.IsNested()) return UnpackNestedColumn(type, rows);
  auto column = Column::Make(type, rows.size());
  VisitLayout(type.layout(), [&]<typename T>(std::type_identity<T>) {
    const std::span<T> values = column->MutableValues<T>();
    for (size_t row = 0; row < rows.size(); ++row) {
      if (const auto bytes = ConsumeValue(rows[row])) {
        values[row] = ReadScalar<T>(*bytes, *column);
      } else {
        column->SetNull(row);
      }
    }
  });
  return column;
}

}  // namespace

void RowPacker::Pack(const Batch& batch) {
  constexpr size_t kMostBytesKept = 4096;
  if (rows_.size() < batch.size) rows_.resize(batch.size);
  const std::span<std::string> rows(rows_.data(), batch.size);
  for (std::string& row : rows) {
    row.clear();
    // Or each place would come to keep room for the largest row.
    if (row.capacity() > kMostBytesKept) row.shrink_to_fit();
  }
  for (const ColumnPtr& column : batch.columns) PackColumn(*column, rows);
}

std::string SelectColumns(std::string_view row, std::span<const size_t> sources) {
  std::vector<std::string_view> values;
  while (!row.empty()) {
    const std::string_view from = row;
    ConsumeValue(row);
    values.push_back(from.substr(0, from.size() - row.size()));
  }
  std::string selected;
  for (const size_t source : sources) selected += values.at(source);
  return selected;
}

Batch RowBuffer::TakeFirst(size_t rows) {
  std::vector<std::string_view> rest = rows_.Views();
  rest.resize(rows);
  Batch batch{.size = rows};
  for (const Field& field : schema_) batch.columns.push_back(UnpackColumn(field.type, rest));
  rows_.Clear();
  return batch;
}

}  // namespace weir
