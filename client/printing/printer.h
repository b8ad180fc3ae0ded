#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/data/batch.h"

namespace weir {

enum class OutputFormat : uint8_t { kTable, kCsv, kJson };

// Whether more rows may follow the first batch, and of which kinds.
enum class ResultShape : uint8_t { kOneBatch, kAppending, kUpdating };

// Turns one result into text, batch by batch, holding nothing back.
class Printer {
 public:
  static std::unique_ptr<Printer> Make(OutputFormat format, Schema schema, ResultShape shape);

  virtual ~Printer() = default;
  virtual void Append(const Batch& batch, std::string& out) = 0;
  // Ends the result. A result without rows still gets its header.
  virtual void Finish(std::string& out) = 0;
};

// A whole result at once.
std::string Render(OutputFormat format, Schema schema, const Batch& batch);

using TextRow = std::vector<std::string>;

// A result whose columns are all text. Every row has a value for each name.
std::string Render(OutputFormat format, const TextRow& names, std::span<const TextRow> rows);

}  // namespace weir
