#include "common/formats/csv/csv_header.h"

#include <absl/strings/ascii.h>

#include <map>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/data/number_text.h"

namespace weir::csv {

Header::Header(const Schema& columns, std::span<const std::string> cells) : columns_(columns) {
  std::map<std::string, std::vector<size_t>> exact;
  std::map<std::string, std::vector<size_t>> folded;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string& name = names_.emplace_back(TrimBlanks(cells[i]));
    exact[name].push_back(i);
    folded[absl::AsciiStrToLower(name)].push_back(i);
  }
  for (const Field& column : columns) {
    cells_.push_back(exact.contains(column.name) ? exact[column.name]
                                                 : folded[absl::AsciiStrToLower(column.name)]);
    named_ += !cells_.back().empty();
  }
}

std::vector<size_t> Header::Positions() const {
  std::vector<size_t> positions;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const std::string& name = columns_[i].name;
    if (cells_[i].empty()) {
      throw Invalid("this line looks like a header, but lacks the table's column '{}'{}", name,
                    DidYouMean(name, names_));
    }
    if (cells_[i].size() > 1) throw Invalid("the header names the column '{}' twice", name);
    positions.push_back(cells_[i].front());
  }
  return positions;
}

}  // namespace weir::csv
