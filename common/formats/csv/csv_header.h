#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/data/type.h"

namespace weir::csv {

// A record, looked at as a line of column names. Letter case and surrounding blanks do not count.
class Header {
 public:
  // `columns` must outlive it.
  Header(const Schema& columns, std::span<const std::string> cells);

  // Whether it names every column.
  bool IsComplete() const { return named_ == columns_.size(); }
  // Whether it names so many that it is hardly a row of data.
  bool IsLikely() const { return IsComplete() || (named_ >= 2 && 2 * named_ >= columns_.size()); }

  // The cell of each column. Throws if one is missing, or is named twice.
  std::vector<size_t> Positions() const;

 private:
  const Schema& columns_;
  std::vector<std::string> names_;
  std::vector<std::vector<size_t>> cells_;  // Those that name each column.
  size_t named_ = 0;
};

}  // namespace weir::csv
