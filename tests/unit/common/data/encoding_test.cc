#include <gmock/gmock.h>

#include <cmath>

#include "common/data/batch_codec.h"
#include "common/data/key_encoding.h"
#include "common/data/key_group.h"
#include "tests/support/batches.h"

namespace weir {
namespace {

using testing::BatchOf;
using testing::RowsOf;
using namespace std::string_literals;

constexpr std::array<uint32_t, 1> kFirstColumn = {0};

TEST(KeyEncoding, SortsLikeSqlAndReadsBack) {
  const std::vector<std::pair<Type, std::vector<std::string>>> ascending = {
      {Type(TypeId::kBoolean), {"NULL", "false", "true"}},
      {Type(TypeId::kBigInt),
       {"NULL", "-9223372036854775808", "-257", "-256", "-2", "-1", "0", "1", "255", "256",
        "9223372036854775807"}},
      {Type::Decimal(38, 0),
       {"NULL", "-" + std::string(38, '9'), "-18446744073709551617", "-18446744073709551616",
        "-9223372036854775809", "-1", "9223372036854775807", "9223372036854775808",
        "18446744073709551616", std::string(38, '9')}},
      {Type(TypeId::kDouble), {"NULL", "-Infinity", "-1.5", "0", "1e-300", "Infinity", "NaN"}},
      {Type::String(),
       {"NULL", "", "\0"s, "\0\0"s, "\1", "\2", "a", "a long one\0 with a zero"s,
        "a long one\1 with a one", "a long one without", "é"}},
  };
  for (const auto& [type, values] : ascending) {
    const Batch batch = BatchOf({{"x", type}}, values);
    KeyEncoder encoder;
    encoder.Encode(batch, kFirstColumn);
    std::vector<std::string_view> keys;
    for (size_t row = 0; row < batch.size; ++row) keys.push_back(encoder[row]);
    for (size_t row = 1; row < batch.size; ++row) {
      EXPECT_LT(keys[row - 1], keys[row]) << values[row];
      EXPECT_FALSE(keys[row].starts_with(keys[row - 1])) << values[row];
    }
    EXPECT_EQ(RowsOf({batch.size, {DecodeKeyColumn(type, keys)}}), RowsOf(batch));
    EXPECT_THAT(keys, ::testing::Each(""));
  }
}

TEST(KeyEncoding, ZerosAndNansAreOneKeyEach) {
  auto column = Column::Make(Type(TypeId::kDouble), 4);
  std::ranges::copy(std::array{0.0, -0.0, std::nan("1"), -std::nan("2")},
                    column->MutableValues<double>().begin());
  KeyEncoder encoder;
  encoder.Encode({4, {column}}, kFirstColumn);
  EXPECT_EQ(encoder[0], encoder[1]);
  EXPECT_EQ(encoder[2], encoder[3]);
}

// Savepoints depend on these.
TEST(KeyEncoding, BytesAndHashesNeverChange) {
  KeyEncoder encoder;
  encoder.Encode(BatchOf({{"a", Type(TypeId::kInt)}, {"b", Type::String()}}, {"258|hi"}),
                 std::array<uint32_t, 2>{0, 1});
  EXPECT_EQ(encoder[0], "\x82\x01\x02\x01hi\0"s);
  EXPECT_EQ(HashKey(""), 0x2d06'8005'38d3'94c2);
  EXPECT_EQ(KeyGroupOf(HashKey(""), 128), 22);
}

TEST(KeyGroups, RangesAgreeWithRouting) {
  for (const uint32_t parallelism : {1, 3, 7, 128}) {
    for (KeyGroup group = 0; group < 128; ++group) {
      for (uint32_t subtask = 0; subtask < parallelism; ++subtask) {
        ASSERT_EQ(KeyGroupRange::Of(subtask, 128, parallelism).Contains(group),
                  SubtaskOf(group, 128, parallelism) == subtask);
      }
    }
  }
}

const Schema kSchema = {
    {"flag", Type(TypeId::kBoolean)}, {"amount", Type::Decimal(30, 2)}, {"text", Type::String()}};

Batch Sample() {
  return BatchOf(kSchema,
                 {"true|1.50|short", "-U|NULL|-2.25|more than twelve bytes", "false|NULL|NULL"});
}

TEST(BatchCodec, ReadsBackNestedRows) {
  const Schema nested = {{"row", Type::Row(kSchema)}};
  Batch batch = Sample();
  batch.columns = {Column::MakeRow(nested[0].type, batch.size, batch.columns)};
  batch = Concatenate(std::array{Batch{1, {Column::MakeNulls(nested[0].type, 1)}}, batch});
  EXPECT_EQ(RowsOf(DecodeBatch(EncodeBatch(batch), nested)), RowsOf(batch));
  EXPECT_EQ(RowsOf(Slice(batch, 2, 3)), std::vector{RowsOf(batch)[2]});
  EXPECT_EQ(batch.KindOf(2), ChangeKind::kUpdateBefore);
}

TEST(Lists, SurviveTakingJoiningTheWireAndKeys) {
  const Type text = Type::String();
  const Type map = Type::Map(text, Type::Array(text));
  const ColumnPtr arrays =
      Column::MakeList(map.fields()[1].type, std::array<ListRef, 3>{{{0, 2}, {0, 0}, {0, 2}}},
                       {testing::ColumnOf(text, {"x", std::nullopt})});
  Batch batch{2,
              {Column::MakeList(map, std::array<ListRef, 2>{{{0, 2}, {1, 2}}},
                                {testing::ColumnOf(text, {"a", "b", "a"}), arrays})}};
  batch = Concatenate(
      std::array{Slice(batch, 0, 1), Batch{1, {Column::MakeNulls(map, 1)}}, Slice(batch, 1, 2)});
  EXPECT_THAT(RowsOf(DecodeBatch(EncodeBatch(batch), {{"map", map}})),
              ::testing::ElementsAre("{a=[x, NULL], b=[]}", "NULL", "{b=[], a=[x, NULL]}"));

  KeyEncoder encoder;
  encoder.Encode(batch, kFirstColumn);
  EXPECT_EQ(encoder[0], encoder[2]);
  std::vector keys = {encoder[1], encoder[2]};
  EXPECT_THAT(RowsOf({2, {DecodeKeyColumn(map, keys)}}),
              ::testing::ElementsAre("NULL", "{a=[x, NULL], b=[]}"));
}

TEST(BatchCodec, RefusesEveryTruncation) {
  const std::string bytes = EncodeBatch(Sample());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(DecodeBatch(bytes.substr(0, size), kSchema), Error) << size;
  }
  EXPECT_THROW(DecodeBatch(bytes + "x", kSchema), Error);
}

}  // namespace
}  // namespace weir
