#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/data/batch.h"

namespace weir::testing {

using Cell = std::optional<std::string>;

// From the text that CAST reads; std::nullopt is NULL.
ColumnPtr ColumnOf(const Type& type, const std::vector<Cell>& cells);

// From rows like "ana|12|NULL", with an optional change kind in front: "-U|ana|12|NULL".
Batch BatchOf(const Schema& schema, const std::vector<std::string>& rows);

// The reverse. Inserts are written without their kind.
std::vector<std::string> RowsOf(const Batch& batch);

}  // namespace weir::testing
