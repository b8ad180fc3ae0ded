#include "common/connectors/datagen/field_generator.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/data/calendar.h"
#include "common/data/column_builder.h"
#include "common/data/number_text.h"
#include "common/data/value_text.h"

namespace weir::datagen {
namespace {

constexpr int64_t kDefaultLength = 100;
constexpr int64_t kDefaultElements = 3;
constexpr int64_t kLongestString = 16 << 20;
constexpr size_t kLargestCollection = 64 << 20;  // In bytes.
constexpr int64_t kMostIntervalMonths = 120'000;
constexpr int64_t kMostIntervalMillis = 1'000'000 * kMillisPerDay - 1;
constexpr Duration kLongestPast{kMillisPerDay * 365 * 1000};

// The option as a column of one row, or null if it is not given.
ColumnPtr ReadValue(const Type& type, const std::string& key, TableOptions& options) {
  const auto text = options.Text(key);
  if (!text) return nullptr;
  const auto column = Column::Make(type, 1);
  if (!ParserFor(type)(*text, *column, 0) ||
      (type.IsFloating() && !std::isfinite(column->Values<double>()[0]))) {
    options.Refuse(key, "a value of type " + type.WithNullable(true).ToString());
  }
  return column;
}

Int128 ExactValueOf(const Column& column) {
  return column.layout() == Layout::kInt128 ? column.Values<Int128>()[0]
                                            : column.Values<int64_t>()[0];
}

Int128 Between(Int128 min, Int128 max, Random& random) {
  const UInt128 spread = static_cast<UInt128>(max) - static_cast<UInt128>(min);
  const UInt128 step =
      spread <= std::numeric_limits<uint64_t>::max()
          ? std::uniform_int_distribution<uint64_t>(0, static_cast<uint64_t>(spread))(random)
          : (UInt128{random()} << 64 | random()) % (spread + 1);
  return static_cast<Int128>(static_cast<UInt128>(min) + step);
}

double Fraction(Random& random) { return std::uniform_real_distribution<>()(random); }

// Hex digits for a text, as in Flink.
StringRef RandomString(size_t size, Random& random, Column& column) {
  const std::span<char> room = column.Allocate(size);
  const bool text = column.type().IsText();
  uint64_t bits = 0;
  for (size_t i = 0; i < size; ++i, bits >>= 8) {
    if (i % 8 == 0) bits = random();
    room[i] = text ? "0123456789abcdef"[bits % 16] : static_cast<char>(bits);
  }
  return StringRef({room.data(), room.size()});
}

// Sets each row that is not NULL to `value(row)`.
template <typename T, typename Maker>
void Fill(Column& column, Maker value) {
  const std::span<T> values = column.MutableValues<T>();
  for (size_t row = 0; row < values.size(); ++row) {
    if (!column.IsNull(row)) values[row] = static_cast<T>(value(row));
  }
}

template <typename Maker>
void FillExact(Column& column, Maker value) {
  column.layout() == Layout::kInt128 ? Fill<Int128>(column, value) : Fill<int64_t>(column, value);
}

}  // namespace

FieldGenerator::FieldGenerator(const Field& field, const std::string& parent, TableOptions& options)
    : name_(field.name) {
  const std::string prefix = parent + "." + field.name;
  if (options.Choice(prefix + ".kind", {"random", "sequence"}) == "sequence") {
    ReadSequence(field.type, prefix, options);
  } else {
    ReadRandom(field.type, prefix, options);
  }
}

void FieldGenerator::ReadSequence(const Type& type, const std::string& prefix,
                                  TableOptions& options) {
  if (!type.IsNumeric() && !type.IsText()) {
    options.Refuse(prefix + ".kind", "'random' for the type " + type.ToString());
  }
  const auto read = [&](const std::string& key, int64_t least) {
    options.Required(key);
    ReadValue(type, key, options);
    return *options.Integer(key, {least, std::numeric_limits<int64_t>::max()});
  };
  const int64_t start = read(prefix + ".start", std::numeric_limits<int64_t>::min());
  sequence_ = {start, read(prefix + ".end", start)};
}

void FieldGenerator::ReadRandom(const Type& type, const std::string& prefix,
                                TableOptions& options) {
  null_rate_ = options.Real(prefix + ".null-rate", 0, 1).value_or(0);
  if (null_rate_ > 0 && !type.nullable()) {
    options.Refuse(prefix + ".null-rate", "0 for a NOT NULL column");
  }
  if (type.id() == TypeId::kRow) {
    for (const Field& field : type.fields()) fields_.emplace_back(field, prefix, options);
  } else if (type.IsNested()) {
    ReadCollection(type, prefix, options);
  } else if (type.IsTimestamp()) {
    const Duration past = options.Span(prefix + ".max-past").value_or(Duration::zero());
    if (past > kLongestPast) options.Refuse(prefix + ".max-past", "at most 1000 years");
    max_ = past.count();
  } else if (type.layout() == Layout::kString) {
    is_string_ = true;
    const int64_t longest = std::min<int64_t>(type.precision(), kLongestString);
    const bool is_fixed = type.id() == TypeId::kChar || type.id() == TypeId::kBinary;
    const int64_t shortest = is_fixed ? longest : 0;
    max_ = options.Integer(prefix + ".length", {shortest, longest})
               .value_or(type.precision() == Type::kMaxLength ? kDefaultLength : longest);
    const bool varies = !is_fixed && options.Flag(prefix + ".var-len");
    min_ = varies ? std::min<Int128>(1, max_) : max_;
  } else if (type.layout() != Layout::kBool && type.id() != TypeId::kDate &&
             type.id() != TypeId::kTime) {
    ReadBounds(type, prefix, options);
  }
}

void FieldGenerator::ReadCollection(const Type& type, const std::string& prefix,
                                    TableOptions& options) {
  is_collection_ = true;
  max_ = options.Integer(prefix + ".length", {0, kLongestString}).value_or(kDefaultElements);
  for (const Field& field : type.fields().first(type.id() == TypeId::kMap ? 2 : 1)) {
    if (fields_.emplace_back(field, prefix, options).MostRows() == kEndless) continue;
    throw NotImplemented("a sequence within the collection '{}'", name_);
  }
  if (MostBytes() > kLargestCollection) {
    throw Invalid("a value of '{}' would exceed {} MiB; lower '{}.length'", name_,
                  kLargestCollection >> 20, prefix);
  }
}

void FieldGenerator::ReadBounds(const Type& type, const std::string& prefix,
                                TableOptions& options) {
  const ColumnPtr min = ReadValue(type, prefix + ".min", options);
  const ColumnPtr max = ReadValue(type, prefix + ".max", options);
  if (type.IsFloating()) {
    real_max_ = type.id() == TypeId::kFloat ? std::numeric_limits<float>::max()
                                            : std::numeric_limits<double>::max();
    if (min) real_min_ = min->Values<double>()[0];
    if (max) real_max_ = max->Values<double>()[0];
  } else {
    if (type.IsInteger()) {
      min_ = RangeOf(type.id()).min;
      max_ = RangeOf(type.id()).max;
    } else if (type.id() == TypeId::kDecimal) {
      max_ = PowerOfTen(type.precision()) - 1;
    } else {
      max_ = type.id() == TypeId::kIntervalDayTime ? kMostIntervalMillis : kMostIntervalMonths;
    }
    if (min) min_ = ExactValueOf(*min);
    if (max) max_ = ExactValueOf(*max);
  }
  if (min_ <= max_ && real_min_ <= real_max_) return;
  if (max) options.Refuse(prefix + ".max", fmt::format("at least '{}.min'", prefix));
  options.Refuse(prefix + ".min", fmt::format("at most '{}.max'", prefix));
}

uint64_t FieldGenerator::MostRows() const {
  Int128 rows = kEndless;
  if (sequence_) rows = std::min(rows, Int128{sequence_->max} - sequence_->min + 1);
  for (const FieldGenerator& field : fields_) rows = std::min<Int128>(rows, field.MostRows());
  return static_cast<uint64_t>(rows);
}

size_t FieldGenerator::MostBytes() const {
  size_t bytes = is_string_ ? static_cast<size_t>(max_) : 0;
  for (const FieldGenerator& field : fields_) bytes += field.MostBytes();
  return is_collection_ ? static_cast<size_t>(max_) * (bytes + sizeof(StringRef)) : bytes;
}

ColumnPtr FieldGenerator::Generate(const Type& type, const Request& request,
                                   std::vector<uint8_t> nulls) const {
  if (type.id() == TypeId::kNull) return Column::MakeNulls(type, request.count);
  if (null_rate_ > 0) {
    nulls.resize(request.count);
    for (uint8_t& null : nulls) null |= Fraction(request.random) < null_rate_;
  }
  std::shared_ptr<Column> column;
  if (is_collection_) {
    column = MakeCollections(type, request, nulls);
  } else if (type.IsNested()) {
    column = Column::MakeRow(type, request.count,
                             datagen::Generate(fields_, type.fields(), request, nulls));
  } else {
    column = Column::Make(type, request.count);
  }
  if (std::count(nulls.begin(), nulls.end(), 1) > 0) {
    std::copy(nulls.begin(), nulls.end(), column->MutableNulls().begin());
  }
  if (sequence_) {
    FillSequence(request, *column);
  } else if (!type.IsNested()) {
    FillRandom(request, *column);
  }
  return column;
}

// As in Flink, a MAP or MULTISET is shorter where keys repeat, and every count is 1.
std::shared_ptr<Column> FieldGenerator::MakeCollections(const Type& type, const Request& request,
                                                        std::span<const uint8_t> nulls) const {
  std::vector<ListRef> lists(request.count);
  Request elements = request;
  elements.count = 0;
  for (size_t row = 0; row < lists.size(); ++row) {
    if (!nulls.empty() && nulls[row] != 0) continue;
    lists[row] = {static_cast<RowIndex>(elements.count), static_cast<RowIndex>(max_)};
    elements.count += lists[row].size;
  }
  auto fields = datagen::Generate(fields_, type.fields().first(fields_.size()), elements);
  if (type.id() == TypeId::kMultiset) {
    const auto counts = Column::Make(type.fields()[1].type, elements.count);
    std::ranges::fill(counts->MutableValues<int64_t>(), 1);
    fields.push_back(counts);
  }
  if (type.id() != TypeId::kArray) DropRepeatedKeys(lists, fields);
  return Column::MakeList(type, lists, std::move(fields));
}

void FieldGenerator::FillSequence(const Request& request, Column& column) const {
  const auto number = [&](size_t row) {
    return static_cast<int64_t>(Int128{sequence_->min} + request.first + row * request.stride);
  };
  if (column.type().IsInteger()) return Fill<int64_t>(column, number);
  const ValueParser parse = ParserFor(column.type());
  std::string text;
  for (size_t row = 0; row < column.size(); ++row) {
    text.clear();
    AppendInteger(number(row), text);
    if (!column.IsNull(row)) parse(text, column, row);
  }
}

void FieldGenerator::FillRandom(const Request& request, Column& column) const {
  const Type& type = column.type();
  Random& random = request.random;
  const auto between = [&](size_t /*row*/) { return Between(min_, max_, random); };
  const int64_t now = std::chrono::floor<Duration>(request.now).time_since_epoch().count();
  const auto unit = static_cast<int64_t>(PowerOfTen(std::max(0, 3 - type.precision())));
  if (type.id() == TypeId::kBoolean) {
    Fill<bool>(column, [&](size_t /*row*/) { return random() % 2; });
  } else if (type.id() == TypeId::kDate) {
    Fill<int64_t>(column, [&](size_t /*row*/) { return FloorDivide(now, kMillisPerDay); });
  } else if (type.id() == TypeId::kTime) {
    Fill<int64_t>(column,
                  [&](size_t /*row*/) { return now % kMillisPerDay / unit * unit * 1'000'000; });
  } else if (type.IsTimestamp()) {
    const Int128 ticks = column.layout() == Layout::kInt128 ? 1'000'000 : 1'000;
    FillExact(column, [&](size_t row) {
      return FloorDivide(now - static_cast<int64_t>(between(row)), unit) * unit * ticks;
    });
  } else if (type.IsFloating()) {
    Fill<double>(column, [&](size_t /*row*/) {
      const double value = std::lerp(real_min_, real_max_, Fraction(random));
      return type.id() == TypeId::kFloat ? static_cast<float>(value) : value;
    });
  } else if (is_string_) {
    Fill<StringRef>(column, [&](size_t row) {
      return RandomString(static_cast<size_t>(between(row)), random, column);
    });
  } else {
    FillExact(column, between);
  }
}

std::vector<ColumnPtr> Generate(std::span<const FieldGenerator> generators,
                                std::span<const Field> read, const Request& request,
                                const std::vector<uint8_t>& nulls) {
  std::vector<ColumnPtr> columns;
  auto generator = generators.begin();
  for (const Field& field : read) {
    generator = std::find_if(generator, generators.end(),
                             [&](const FieldGenerator& one) { return one.name() == field.name; });
    if (generator == generators.end()) throw Invalid("the table has no column '{}'", field.name);
    columns.push_back(generator->Generate(field.type, request, nulls));
  }
  return columns;
}

}  // namespace weir::datagen
