#include "taskmanager/operators/expand.h"

#include <algorithm>

#include "common/expr/expr_proto.h"
#include "common/expr/program.h"
#include "taskmanager/operators/plan_nodes.h"

namespace weir {
namespace {

class Expand final : public Operator {
 public:
  explicit Expand(std::vector<Program> projections) : projections_(std::move(projections)) {}

  void OnBatch(size_t /*input*/, const Batch& batch, Output& out) override {
    // With very many projections, slices that are too small would cost more than they save.
    constexpr size_t kLeastRows = 64;
    const size_t step = std::max(kLeastRows, kBatchRows / projections_.size());
    for (size_t begin = 0; begin < batch.size; begin += step) {
      ExpandSlice(Slice(batch, begin, std::min(batch.size, begin + step)), out);
    }
  }

 private:
  void ExpandSlice(const Batch& rows, Output& out) {
    std::vector<Batch> copies;
    for (Program& projection : projections_) copies.push_back(projection.Run(rows));
    order_.clear();
    for (size_t row = 0; row < rows.size; ++row) {
      for (size_t copy = 0; copy < copies.size(); ++copy) order_.push_back(copy * rows.size + row);
    }
    out.Emit(Take(Concatenate(copies), order_));
  }

  std::vector<Program> projections_;
  std::vector<RowIndex> order_;
};

}  // namespace

std::unique_ptr<Operator> MakeExpand(const proto::Plan& plan, const OperatorContext& context) {
  const Schema input = InputShape(plan, context).schema;
  const EvaluationContext evaluation(TimeZone::Of(*context.settings), *context.clock);
  std::vector<Program> projections;
  for (const auto& projection : NodeOf(plan, context).expand().projections()) {
    std::vector<ExprPtr> columns;
    for (const proto::Expr& column : projection.columns()) {
      columns.push_back(FromProto(column, input));
    }
    projections.emplace_back(input, columns, nullptr, evaluation);
  }
  return std::make_unique<Expand>(std::move(projections));
}

}  // namespace weir
