#pragma once

#include <memory>

#include "client/printing/printer.h"

namespace weir {

// Draws rows in a box. No value is cut off: when one does not fit its column, the column grows, and
// a line across the table shows the new widths.
std::unique_ptr<Printer> MakeTablePrinter(Schema schema, ResultShape shape);

}  // namespace weir
