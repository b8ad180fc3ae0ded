#include "common/data/key_encoding.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "common/data/key_group.h"
#include "common/data/packing.h"

// Every value begins with a tag, which is 0 for NULL. After it:
//   integers  as few big-endian bytes as hold the value; the tag gives the sign and their number
//   floats    eight big-endian bytes, flipped so that they sort
//   strings   the bytes, with 0 and 1 written as 1 1 and 1 2, and a closing 0
//   rows      the fields, also of a NULL row
//   lists     a 1 before each element, and a closing 0; a map's entries are sorted
namespace weir {
namespace {

constexpr char kNullTag = 0;
constexpr char kValueTag = 1;
constexpr int kZeroTag = 0x80;
constexpr char kEndOfString = 0;
constexpr char kEscape = 1;
constexpr char kEndOfList = 0;
constexpr char kElementTag = 1;
constexpr std::array<uint32_t, 2> kKeyAndValue = {0, 1};
constexpr uint64_t kSignBit = uint64_t{1} << 63;

char* WriteBigEndian(uint64_t word, size_t bytes, char* out) {
  const uint64_t swapped = bytes == 0 ? 0 : __builtin_bswap64(word << (64 - 8 * bytes));
  std::memcpy(out, &swapped, sizeof swapped);
  return out + bytes;
}

char IntegerTag(bool negative, size_t bytes) {
  return static_cast<char>(negative ? kZeroTag - 1 - bytes : kZeroTag + bytes);
}

size_t BytesAfterIntegerTag(uint8_t tag) {
  return tag >= kZeroTag ? tag - kZeroTag : kZeroTag - 1 - tag;
}

size_t SignificantBytes(int64_t value) {
  return (std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)) + 7) / 8;
}

// Each WriteValue may touch 1 + sizeof(value) bytes, and returns the end of those that count.
char* WriteValue(int64_t value, char* out) {
  const size_t bytes = SignificantBytes(value);
  *out = IntegerTag(value < 0, bytes);
  return WriteBigEndian(value, bytes, out + 1);
}

char* WriteValue(bool value, char* out) {
  *out = static_cast<char>(kValueTag + value);
  return out + 1;
}

char* WriteValue(Int128 value, char* out) {
  if (value == static_cast<int64_t>(value)) return WriteValue(static_cast<int64_t>(value), out);
  const auto high = static_cast<int64_t>(value >> 64);
  const size_t high_bytes = SignificantBytes(high);
  *out = IntegerTag(value < 0, high_bytes + 8);
  return WriteBigEndian(static_cast<uint64_t>(value), 8, WriteBigEndian(high, high_bytes, out + 1));
}

char* WriteValue(double value, char* out) {
  constexpr uint64_t kNan = 0x7ff8'0000'0000'0000;
  const uint64_t bits = std::isnan(value) ? kNan : std::bit_cast<uint64_t>(value + 0.0);
  *out = kValueTag;
  return WriteBigEndian((bits & kSignBit) != 0 ? ~bits : bits | kSignBit, 8, out + 1);
}

bool HasByteToEscape(uint64_t word) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  return ((word - 2 * kOnes) & ~word & (0x80 * kOnes)) != 0;
}

char* WriteValue(const StringRef& value, char* out) {
  std::string_view text = value.view();
  *out++ = kValueTag;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if (HasByteToEscape(word)) break;
    std::memcpy(out, &word, sizeof word);
    out += sizeof word;
  }
  for (char byte : text) {
    if (static_cast<uint8_t>(byte) <= kEscape) {
      *out++ = kEscape;
      ++byte;
    }
    *out++ = byte;
  }
  *out++ = kEndOfString;
  return out;
}

uint8_t ReadTag(std::string_view& key) { return UnpackBytes(1, key).front(); }

template <typename Integer>
Integer ReadInteger(uint8_t tag, std::string_view& key) {
  UnsignedOf<Integer> value = tag >= kZeroTag ? 0 : ~UnsignedOf<Integer>(0);
  for (const uint8_t byte : UnpackBytes(BytesAfterIntegerTag(tag), key)) value = value << 8 | byte;
  return static_cast<Integer>(value);
}

double ReadDouble(std::string_view& key) {
  const uint64_t bits = __builtin_bswap64(std::bit_cast<uint64_t>(UnpackDouble(key)));
  return std::bit_cast<double>((bits & kSignBit) != 0 ? bits & ~kSignBit : ~bits);
}

StringRef ReadString(std::string_view& key, Column& column) {
  const std::string_view text = UnpackBytes(key.find(kEndOfString), key);
  key.remove_prefix(1);
  if (text.find(kEscape) == std::string_view::npos) return column.Store(text);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    plain += text[i] == kEscape ? static_cast<char>(text[++i] - 1) : text[i];
  }
  return column.Store(plain);
}

template <typename T>
T ReadValue(uint8_t tag, std::string_view& key, Column& column) {
  if constexpr (std::is_same_v<T, bool>) {
    return tag != kValueTag;
  } else if constexpr (std::is_same_v<T, double>) {
    return ReadDouble(key);
  } else if constexpr (std::is_same_v<T, StringRef>) {
    return ReadString(key, column);
  } else {
    return ReadInteger<T>(tag, key);
  }
}

ColumnPtr DecodeRows(const Type& type, std::span<std::string_view> keys) {
  std::vector<size_t> null_rows;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (ReadTag(keys[row]) == kNullTag) null_rows.push_back(row);
  }
  std::vector<ColumnPtr> fields;
  for (const Field& field : type.fields()) fields.push_back(DecodeKeyColumn(field.type, keys));
  auto column = Column::MakeRow(type, keys.size(), std::move(fields));
  for (const size_t row : null_rows) column->SetNull(row);
  return column;
}

void SkipValue(const Type& type, std::string_view& key);

void SkipFields(const Type& type, std::string_view& key) {
  for (const Field& field : type.fields()) SkipValue(field.type, key);
}

void SkipValue(const Type& type, std::string_view& key) {
  const uint8_t tag = ReadTag(key);
  const Layout layout = type.layout();
  if (layout == Layout::kRow) SkipFields(type, key);
  if (tag == kNullTag) return;
  if (layout == Layout::kInt64 || layout == Layout::kInt128) {
    UnpackBytes(BytesAfterIntegerTag(tag), key);
  } else if (layout == Layout::kDouble) {
    UnpackBytes(sizeof(double), key);
  } else if (layout == Layout::kString) {
    UnpackBytes(key.find(kEndOfString) + 1, key);
  } else if (layout == Layout::kList) {
    while (ReadTag(key) != kEndOfList) SkipFields(type, key);
  }
}

ColumnPtr DecodeLists(const Type& type, std::span<std::string_view> keys) {
  std::vector<ListRef> lists(keys.size());
  std::vector<size_t> null_rows;
  std::vector<std::string_view> elements;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (ReadTag(keys[row]) == kNullTag) {
      null_rows.push_back(row);
      continue;
    }
    for (lists[row].begin = elements.size(); ReadTag(keys[row]) != kEndOfList; ++lists[row].size) {
      elements.push_back(keys[row]);
      SkipFields(type, keys[row]);
    }
  }
  std::vector<ColumnPtr> fields;
  for (const Field& field : type.fields()) fields.push_back(DecodeKeyColumn(field.type, elements));
  auto column = Column::MakeList(type, lists, std::move(fields));
  for (const size_t row : null_rows) column->SetNull(row);
  return column;
}

}  // namespace

uint64_t HashKey(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

void KeyEncoder::Encode(const Batch& batch, std::span<const uint32_t> columns) {
  // Each key gets room for its longest form, so that writing checks no bounds.
  ends_.assign(batch.size, 0);
  for (const uint32_t column : columns) Measure(*batch.columns[column]);
  size_t total = 0;
  for (size_t& end : ends_) total += std::exchange(end, total);
  starts_ = ends_;
  if (bytes_.size() <= total) bytes_.resize(total + 1);
  for (const uint32_t column : columns) Write(*batch.columns[column]);
}

std::vector<std::string> KeyEncoder::EncodeLists(const Column& column) {
  const auto fields = column.fields();
  KeyEncoder elements;
  elements.Encode({fields.front()->size(), {fields.begin(), fields.end()}},
                  std::span<const uint32_t>(kKeyAndValue).first(fields.size()));
  std::vector<std::string> encoded(column.size(), std::string(1, kNullTag));
  std::vector<std::string_view> parts;
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) continue;
    const ListRef list = column.Values<ListRef>()[row];
    parts.clear();
    for (RowIndex i = list.begin; i < list.end(); ++i) parts.push_back(elements[i]);
    if (column.type().id() != TypeId::kArray) std::ranges::sort(parts);
    encoded[row].front() = kValueTag;
    for (const std::string_view part : parts) (encoded[row] += kElementTag) += part;
    encoded[row] += kEndOfList;
  }
  return encoded;
}

void KeyEncoder::Measure(const Column& column) {
  if (column.layout() == Layout::kList) {
    const auto& lists = lists_.emplace_back(EncodeLists(column));
    for (size_t row = 0; row < lists.size(); ++row) ends_[row] += lists[row].size();
    return;
  }
  if (column.layout() == Layout::kString) {
    const auto values = column.Values<StringRef>();
    for (size_t row = 0; row < values.size(); ++row) ends_[row] += 2 + 2 * values[row].size();
    return;
  }
  const size_t room = 1 + (column.layout() == Layout::kInt128 ? sizeof(Int128) : sizeof(int64_t));
  for (size_t& end : ends_) end += room;
  for (const ColumnPtr& field : column.fields()) Measure(*field);
}

void KeyEncoder::Write(const Column& column) {
  char* const bytes = bytes_.data();
  const std::span<size_t> ends = ends_;
  const std::span<const uint8_t> nulls = column.nulls();
  if (column.layout() == Layout::kList) {
    for (size_t row = 0; row < ends.size(); ++row) {
      ends[row] = std::ranges::copy(lists_.front()[row], bytes + ends[row]).out - bytes;
    }
    lists_.pop_front();
    return;
  }
  if (column.layout() == Layout::kRow) {
    for (size_t row = 0; row < ends.size(); ++row) {
      bytes[ends[row]++] = column.IsNull(row) ? kNullTag : kValueTag;
    }
    for (const ColumnPtr& field : column.fields()) Write(*field);
    return;
  }
  VisitLayout(column.layout(), [&]<typename T>(std::type_identity<T>) {
    const auto values = column.Values<T>();
    for (size_t row = 0; row < ends.size(); ++row) {
      if (!nulls.empty() && nulls[row] != 0) {
        bytes[ends[row]++] = kNullTag;
      } else {
        ends[row] = WriteValue(values[row], bytes + ends[row]) - bytes;
      }
    }
  });
}

ColumnPtr DecodeKeyColumn(const Type& type, std::span<std::string_view> keys) {
  if (type.layout() == Layout::kRow) return DecodeRows(type, keys);
  if (type.layout() == Layout::kList) return DecodeLists(type, keys);
  auto column = Column::Make(type, keys.size());
  VisitLayout(type.layout(), [&]<typename T>(std::type_identity<T>) {
    const std::span<T> values = column->MutableValues<T>();
    for (size_t row = 0; row < keys.size(); ++row) {
      if (const uint8_t tag = ReadTag(keys[row]); tag == kNullTag) {
        column->SetNull(row);
      } else {
        values[row] = ReadValue<T>(tag, keys[row], *column);
      }
    }
  });
  return column;
}

void AppendKeyInteger(int64_t value, std::string& key) {
  std::array<char, 1 + sizeof value> bytes;
  key.append(bytes.data(), WriteValue(value, bytes.data()));
}

int64_t ConsumeKeyInteger(std::string_view& key) {
  const uint8_t tag = ReadTag(key);
  return ReadInteger<int64_t>(tag, key);
}

}  // namespace weir
