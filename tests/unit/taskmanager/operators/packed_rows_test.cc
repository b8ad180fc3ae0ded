#include "taskmanager/operators/rows/packed_rows.h"

#include <gmock/gmock.h>

#include <array>

#include "common/data/column_builder.h"
#include "tests/support/batches.h"

namespace weir::testing {
namespace {

const Type kBigInt(TypeId::kBigInt);

Batch RoundTrip(const Batch& batch) {
  Schema schema;
  for (const ColumnPtr& column : batch.columns) schema.push_back({"", column->type()});
  RowPacker packed;
  packed.Pack(batch);
  RowBuffer buffer(schema);
  for (size_t row = 0; row < batch.size; ++row) buffer.Add(packed[row]);
  return buffer.Take();
}

TEST(PackedRows, ScalarsComeBackAsTheyWere) {
  const Schema schema = {{"", kBigInt},
                         {"", Type(TypeId::kBoolean)},
                         {"", Type(TypeId::kDouble)},
                         {"", Type::Decimal(38, 0)},
                         {"", Type::String()}};
  const std::string nines(38, '9');
  const Batch batch = BatchOf(
      schema, {"0|FALSE|0.0|0|", "NULL|NULL|NULL|NULL|NULL", "-1|TRUE|NaN|18446744073709551616|a",
               "-9223372036854775808|TRUE|-0.0|-" + nines + "|" + std::string(300, 'x'),
               "9223372036854775807|FALSE|1e300|" + nines + "|b"});
  EXPECT_EQ(RowsOf(RoundTrip(batch)), RowsOf(batch));
  EXPECT_THAT(RowsOf(RoundTrip(batch))[3], ::testing::HasSubstr("|-0.0|"));
}

TEST(PackedRows, NestedValuesKeepTheirNullsAndTheirOrder) {
  ColumnBuilder rows(Type::Row({{"map", Type::Map(kBigInt, Type::String())}, {"n", kBigInt}}));
  ColumnBuilder& maps = rows.field(0);
  maps.field(0).Add<int64_t>(2);
  maps.field(1).AddNull();
  maps.field(0).Add<int64_t>(1);
  maps.field(1).AddString("");
  for (int64_t row = 0; row < 3; ++row) {
    row < 2 ? maps.Close() : maps.AddNull();
    rows.field(1).Add(row);
    rows.Close();
  }
  rows.AddNull();
  const Batch batch{.size = 4, .columns = {rows.Finish(), ColumnOf(kBigInt, {"1", "2", "3", "4"})}};
  EXPECT_EQ(RowsOf(RoundTrip(batch)), RowsOf(batch));
  EXPECT_TRUE(RoundTrip(batch).columns[0]->fields()[1]->IsNull(3));

  RowPacker packed;
  packed.Pack(batch);
  RowBuffer last({{"", kBigInt}});
  last.Add(SelectColumns(packed[0], std::array<size_t, 1>{1}));
  EXPECT_THAT(RowsOf(last.Take()), ::testing::ElementsAre("1"));
}

}  // namespace
}  // namespace weir::testing
