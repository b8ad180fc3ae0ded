// $BUCKET is the planner's: it deals the values of a COUNT(DISTINCT) out to subtasks. State is
// stored by bucket, so neither the hash nor the number of buckets may ever change.
#include <algorithm>
#include <numeric>

#include "common/data/key_encoding.h"
#include "common/data/key_group.h"
#include "common/expr/functions/families.h"

namespace weir::expr {
namespace {

constexpr uint64_t kBuckets = 64;

class BucketKernel final : public Kernel {
 public:
  ColumnPtr Run(const Type& result, Operands& operands) override {
    Batch values{.size = 1};
    for (size_t i = 0; i < operands.count(); ++i) {
      values.size =
          std::max(values.size, values.columns.emplace_back(operands.Evaluate(i))->size());
    }
    for (ColumnPtr& column : values.columns) column = Broadcast(column, values.size);
    positions_.resize(values.columns.size());
    std::iota(positions_.begin(), positions_.end(), 0);
    keys_.Encode(values, positions_);

    const auto column = Column::Make(result, values.size);
    const auto buckets = column->MutableValues<int64_t>();
    for (size_t row = 0; row < buckets.size(); ++row) {
      buckets[row] = static_cast<int64_t>(HashKey(keys_[row]) % kBuckets);
    }
    return column;
  }

 private:
  std::vector<uint32_t> positions_;
  KeyEncoder keys_;
};

}  // namespace

void AddBucket(Registry& registry) {
  registry.Add({"$BUCKET", "$BUCKET(value, ...)", "",
                [](Arguments& arguments) {
                  return arguments.empty() ? std::nullopt
                                           : std::optional(Type(TypeId::kInt).NotNull());
                },
                [](const Expr&) -> KernelPtr { return std::make_unique<BucketKernel>(); }});
}

}  // namespace weir::expr
