#pragma once

#include <memory>
#include <span>

#include "common/data/batch.h"
#include "common/expr/context.h"
#include "common/expr/expr.h"

namespace weir {

// A filter and a projection, compiled for batches. Confined to one thread.
class Program {
 public:
  // `filter` may be null.
  Program(const Schema& input, std::span<const ExprPtr> columns, const ExprPtr& filter = nullptr,
          const EvaluationContext& context = {});
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  // The columns for the rows where the filter is TRUE, with their change kinds. A removed row or a
  // branch that is not taken never fails, and each condition of a filter's AND removes rows before
  // the next sees them. An error names the expression and values.
  Batch Run(const Batch& input);

 private:
  class Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace weir
