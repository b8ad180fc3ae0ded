#include "client/printing/printer.h"

#include <utility>

#include "client/printing/table_printer.h"
#include "common/formats/json/json_writer.h"
#include "common/formats/value_writer.h"

namespace weir {
namespace {

class JsonPrinter final : public Printer {
 public:
  explicit JsonPrinter(Schema schema) : schema_(std::move(schema)) {}

  void Append(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.size; ++row) {
      out += R"({"op":")";
      out += ToString(batch.KindOf(row));
      out += R"(","row":)";
      AppendJsonObject(schema_, batch.columns, row, out);
      out += "}\n";
    }
  }

  void Finish(std::string& /*out*/) override {}

 private:
  Schema schema_;
};

// RFC 4180. NULL is an empty field, and an empty string is "".
class CsvPrinter final : public Printer {
 public:
  CsvPrinter(Schema schema, bool updates) : schema_(std::move(schema)), updates_(updates) {}

  void Append(const Batch& batch, std::string& out) override {
    AppendHeaderOnce(out);
    for (size_t row = 0; row < batch.size; ++row) {
      if (updates_) out += ToString(batch.KindOf(row));
      for (size_t i = 0; i < schema_.size(); ++i) {
        if (i > 0 || updates_) out += ',';
        AppendValue(schema_[i].type, *batch.columns[i], row, out);
      }
      out += '\n';
    }
  }

  void Finish(std::string& out) override { AppendHeaderOnce(out); }

 private:
  static void AppendField(std::string_view text, std::string& out) {
    if (!text.empty() && text.find_first_of(",\"\r\n") == std::string_view::npos) {
      out += text;
      return;
    }
    out += '"';
    for (const char c : text) out.append(c == '"' ? 2 : 1, c);
    out += '"';
  }

  void AppendValue(const Type& type, const Column& column, size_t row, std::string& out) {
    if (column.IsNull(row)) return;
    value_.clear();
    if (type.IsNested()) {
      AppendJsonValue(type, column, row, value_);
    } else {
      AppendScalar(type, column, row, {}, value_);
    }
    AppendField(value_, out);
  }

  void AppendHeaderOnce(std::string& out) {
    if (std::exchange(has_header_, true)) return;
    if (updates_) out += "op";
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (i > 0 || updates_) out += ',';
      AppendField(schema_[i].name, out);
    }
    out += '\n';
  }

  Schema schema_;
  bool updates_;
  bool has_header_ = false;
  std::string value_;
};

}  // namespace

std::unique_ptr<Printer> Printer::Make(OutputFormat format, Schema schema, ResultShape shape) {
  switch (format) {
    case OutputFormat::kCsv:
      return std::make_unique<CsvPrinter>(std::move(schema), shape == ResultShape::kUpdating);
    case OutputFormat::kJson:
      return std::make_unique<JsonPrinter>(std::move(schema));
    case OutputFormat::kTable:
      break;
  }
  return MakeTablePrinter(std::move(schema), shape);
}

std::string Render(OutputFormat format, Schema schema, const Batch& batch) {
  const auto printer = Printer::Make(format, std::move(schema), ResultShape::kOneBatch);
  std::string text;
  printer->Append(batch, text);
  printer->Finish(text);
  return text;
}

std::string Render(OutputFormat format, const TextRow& names, std::span<const TextRow> rows) {
  Schema schema;
  Batch batch{.size = rows.size()};
  for (size_t i = 0; i < names.size(); ++i) {
    const auto column = Column::Make(Type::String(), rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      column->MutableValues<StringRef>()[row] = column->Store(rows[row][i]);
    }
    schema.push_back({names[i], Type::String()});
    batch.columns.push_back(column);
  }
  return Render(format, std::move(schema), batch);
}

}  // namespace weir
