#include "taskmanager/operators/joins/block_join.h"

#include <numeric>

#include "common/expr/expr_proto.h"

namespace weir {
namespace {

using Join = proto::WindowJoin;

Batch SideBySide(Batch left, const Batch& right) {
  left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  return left;
}

}  // namespace

BlockJoin::BlockJoin(const proto::WindowJoin& plan, std::array<Schema, 2> inputs,
                     const EvaluationContext& context)
    : kind_(plan.kind()), inputs_(std::move(inputs)) {
  if (!plan.has_condition()) return;
  Schema both = inputs_[kLeft];
  both.insert(both.end(), inputs_[kRight].begin(), inputs_[kRight].end());
  // As a filter, so that an AND guards what follows it. The pair's number tells which passed.
  both.push_back({"pair", Type(TypeId::kBigInt)});
  const ExprPtr number = ColumnRef(both.size() - 1, both.back().type);
  condition_.emplace(both, std::span(&number, 1), FromProto(plan.condition(), both), context);
}

bool BlockJoin::EmitsPairs() const { return kind_ != Join::SEMI && kind_ != Join::ANTI; }

bool BlockJoin::EmitsUnmatched(size_t side) const {
  if (kind_ == Join::FULL) return true;
  return side == kLeft ? kind_ == Join::LEFT || kind_ == Join::ANTI : kind_ == Join::RIGHT;
}

void BlockJoin::Match(Block left, Block right, std::span<const SameKey> keys, Output& out) {
  const bool needs_one_partner = !EmitsPairs();
  for (const SameKey& key : keys) {
    for (RowIndex l = key.left.begin; l < key.left.end(); ++l) {
      if (needs_one_partner && !condition_) left.matched[l] = 1;
      for (RowIndex r = key.right.begin; r < key.right.end(); ++r) {
        if (needs_one_partner && left.matched[l] != 0) break;
        left_rows_.push_back(l);
        right_rows_.push_back(r);
        if (left_rows_.size() == kBatchRows) TryPairs(left, right, out);
      }
    }
  }
  TryPairs(left, right, out);
}

void BlockJoin::TryPairs(Block left, Block right, Output& out) {
  if (left_rows_.empty()) return;
  const auto pairs = [&] {
    return SideBySide(Take(left.rows, left_rows_), Take(right.rows, right_rows_));
  };
  if (condition_) {
    Batch tried = pairs();
    auto numbers = Column::Make(Type(TypeId::kBigInt), tried.size);
    std::iota(numbers->MutableValues<int64_t>().begin(), numbers->MutableValues<int64_t>().end(),
              0);
    tried.columns.push_back(std::move(numbers));
    const Batch passed = condition_->Run(tried);
    for (size_t i = 0; i < passed.size; ++i) {
      const int64_t pair = passed.columns.front()->Values<int64_t>()[i];
      left_rows_[i] = left_rows_[pair];
      right_rows_[i] = right_rows_[pair];
    }
    left_rows_.resize(passed.size);
    right_rows_.resize(passed.size);
  }
  for (const RowIndex row : left_rows_) left.matched[row] = 1;
  for (const RowIndex row : right_rows_) right.matched[row] = 1;
  // Even an empty batch lets a long search notice that the task is cancelled.
  out.Emit(EmitsPairs() && !left_rows_.empty() ? pairs() : Batch());
  left_rows_.clear();
  right_rows_.clear();
}

void BlockJoin::Finish(size_t side, Block block, Output& out) const {
  const bool wants_matched = kind_ == Join::SEMI && side == kLeft;
  if (!wants_matched && !EmitsUnmatched(side)) return;
  std::vector<RowIndex> rows;
  for (RowIndex row = 0; row < block.rows.size; ++row) {
    if ((block.matched[row] != 0) == wants_matched) rows.push_back(row);
  }
  if (rows.empty()) return;
  const Batch singles = Take(block.rows, rows);
  if (!EmitsPairs()) return out.Emit(singles);
  Batch padding{.size = singles.size};
  for (const Field& field : inputs_[1 - side]) {
    padding.columns.push_back(Column::MakeNulls(field.type.WithNullable(true), singles.size));
  }
  out.Emit(side == kLeft ? SideBySide(singles, padding) : SideBySide(padding, singles));
}

}  // namespace weir
