#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "common/data/column.h"
#include "common/formats/table_options.h"

namespace weir::datagen {

using Random = std::mt19937_64;

// More rows than any job will make.
inline constexpr uint64_t kEndless = uint64_t{1} << 63;

// Asks for `count` rows with the numbers first, first + stride, ...
struct Request {
  uint64_t first;
  uint64_t stride;
  size_t count;
  std::chrono::system_clock::time_point now;
  Random& random;
};

// Makes the values of one column or field, as its `fields.<name>.*` options say. Thread-safe.
class FieldGenerator {
 public:
  // `parent` is the options' prefix up to the field's name.
  FieldGenerator(const Field& field, const std::string& parent, TableOptions& options);

  const std::string& name() const { return name_; }
  // The length of its shortest sequence, or kEndless.
  uint64_t MostRows() const;
  // Of the strings and collections in one row.
  size_t MostBytes() const;

  // `type` is the declared one, perhaps without some fields. `nulls` are those of the enclosing
  // ROW.
  ColumnPtr Generate(const Type& type, const Request& request, std::vector<uint8_t> nulls) const;

 private:
  void ReadSequence(const Type& type, const std::string& prefix, TableOptions& options);
  void ReadRandom(const Type& type, const std::string& prefix, TableOptions& options);
  void ReadBounds(const Type& type, const std::string& prefix, TableOptions& options);
  void ReadCollection(const Type& type, const std::string& prefix, TableOptions& options);
  std::shared_ptr<Column> MakeCollections(const Type& type, const Request& request,
                                          std::span<const uint8_t> nulls) const;
  void FillSequence(const Request& request, Column& column) const;
  void FillRandom(const Request& request, Column& column) const;

  std::string name_;
  std::optional<IntegerRange> sequence_;
  double null_rate_ = 0;
  // Bounds of an exact number, unscaled; of the length of a string or collection; or of a
  // timestamp's age in ms.
  Int128 min_ = 0;
  Int128 max_ = 0;
  double real_min_ = 0;
  double real_max_ = 0;
  bool is_string_ = false;
  bool is_collection_ = false;
  std::vector<FieldGenerator> fields_;
};

// A column for each of `read`, from the generator of that name.
std::vector<ColumnPtr> Generate(std::span<const FieldGenerator> generators,
                                std::span<const Field> read, const Request& request,
                                const std::vector<uint8_t>& nulls = {});

}  // namespace weir::datagen
