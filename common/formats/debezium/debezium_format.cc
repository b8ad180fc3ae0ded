#include "common/formats/debezium/debezium_format.h"

#include "common/base/text.h"
#include "common/formats/batch_builder.h"
#include "common/formats/json/json_decoder.h"
#include "common/formats/json/json_format.h"

namespace weir {
namespace {

constexpr char kSchemaOption[] = "debezium-json.schema-include";

// The fields of an event, and of the line around it if that has a schema.
enum Part : uint8_t { kBefore, kAfter, kOperation, kPayload };

// Both forms are looked for, so that the wrong one can be named.
Schema EnvelopeOf(const Schema& read, bool with_schema) {
  const auto event = [](const Schema& columns) -> Schema {
    const Type row = Type::Row(columns);
    return {{"before", row}, {"after", row}, {"op", Type::String()}};
  };
  Schema envelope = event(with_schema ? Schema() : read);
  envelope.push_back({"payload", Type::Row(event(with_schema ? read : Schema()))});
  return envelope;
}

std::optional<Error> CheckEvent(std::span<Slot> line, size_t row, bool with_schema) {
  const std::span<Slot> payload = line[kPayload].fields();
  const std::span<Slot> event = with_schema ? payload : line;
  if (!event[kOperation].IsSet(row)) {
    if (!(with_schema ? line : payload)[kOperation].IsSet(row)) {
      return Invalid("this is no Debezium event, since it has no 'op'");
    }
    return Invalid("the event has {} schema around it, so set '{}' = '{}'",
                   with_schema ? "no" : "a", kSchemaOption, !with_schema);
  }
  const std::string_view operation = event[kOperation].Text(row);
  if (operation.size() != 1 || operation.find_first_of("crud") != 0) {
    return Invalid("the event's 'op' is {}, but must be 'c', 'r', 'u' or 'd'", Quoted(operation));
  }
  if ((operation == "u" || operation == "d") && !event[kBefore].IsSet(row)) {
    return Invalid(
        "an update or delete has no 'before'; in PostgreSQL, set the table's REPLICA IDENTITY to "
        "FULL");
  }
  if (operation != "d" && !event[kAfter].IsSet(row)) {
    return Invalid("an insert or update has no 'after'");
  }
  return std::nullopt;
}

class DebeziumDecoder final : public Decoder {
 public:
  DebeziumDecoder(const Schema& read, bool with_schema, bool ignore_errors)
      : with_schema_(with_schema),
        lines_(MakeJsonDecoder(EnvelopeOf(read, with_schema),
                               {.ignore_errors = ignore_errors,
                                .check = [with_schema](std::span<Slot> line, size_t row) {
                                  return CheckEvent(line, row, with_schema);
                                }})) {}

  Batch Decode(Block& block, size_t max_rows) override {
    // An event gives up to two rows.
    const Batch lines = lines_->Decode(block, (max_rows + 1) / 2);
    if (lines.size == 0) return {};
    const std::span<const ColumnPtr> event =
        with_schema_ ? lines.columns[kPayload]->fields() : lines.columns;

    Batch changes;
    std::vector<RowIndex> images;  // Rows of all `before`, followed by all `after`.
    const auto add = [&](ChangeKind kind, size_t row) {
      changes.kinds.push_back(kind);
      images.push_back(IsRetraction(kind) ? row : lines.size + row);
    };
    for (size_t row = 0; row < lines.size; ++row) {
      const std::string_view operation = event[kOperation]->Values<StringRef>()[row].view();
      if (operation == "u") {
        add(ChangeKind::kUpdateBefore, row);
        add(ChangeKind::kUpdateAfter, row);
      } else {
        add(operation == "d" ? ChangeKind::kDelete : ChangeKind::kInsert, row);
      }
    }
    const ColumnPtr rows = Take(*Concatenate(event.first(kOperation)), images);
    changes.size = images.size();
    changes.columns.assign(rows->fields().begin(), rows->fields().end());
    return changes;
  }

 private:
  bool with_schema_;
  std::unique_ptr<Decoder> lines_;
};

// As in Flink, an update is written as a delete and a create.
class DebeziumEncoder final : public Encoder {
 public:
  DebeziumEncoder(const Schema& columns, const JsonStyle& style)
      : columns_(columns), style_(style) {}

  void Encode(const Batch& batch, std::string& out) override {
    const bool with_nulls = !style_.omit_null_fields;
    for (size_t row = 0; row < batch.size; ++row) {
      if (IsRetraction(batch.KindOf(row))) {
        AppendJsonObject(columns_, batch.columns, row, out += R"({"before":)", style_);
        out += with_nulls ? R"(,"after":null,"op":"d"})" : R"(,"op":"d"})";
      } else {
        out += with_nulls ? R"({"before":null,"after":)" : R"({"after":)";
        AppendJsonObject(columns_, batch.columns, row, out, style_);
        out += R"(,"op":"c"})";
      }
      out += '\n';
    }
  }

 private:
  const Schema& columns_;
  const JsonStyle& style_;
};

class DebeziumFormat final : public Format {
 public:
  DebeziumFormat(Schema columns, TableOptions& options)
      : columns_(std::move(columns)),
        style_(ReadJsonStyle("debezium-json", options)),
        with_schema_(options.Flag(kSchemaOption)),
        ignore_errors_(options.Flag("debezium-json.ignore-parse-errors")) {}

  std::string_view FileExtension() const override { return ".json"; }
  bool HoldsUpdates() const override { return true; }

  void CheckWritable(const TableOptions& options) const override {
    if (with_schema_) options.Refuse(kSchemaOption, "'false' for writing");
  }

  std::unique_ptr<Decoder> MakeDecoder(const Schema& read) const override {
    return std::make_unique<DebeziumDecoder>(read, with_schema_, ignore_errors_);
  }

  std::unique_ptr<Encoder> MakeEncoder() const override {
    return std::make_unique<DebeziumEncoder>(columns_, style_);
  }

 private:
  Schema columns_;
  JsonStyle style_;
  bool with_schema_;
  bool ignore_errors_;
};

}  // namespace

std::unique_ptr<Format> MakeDebeziumFormat(const Schema& columns, TableOptions& options) {
  return std::make_unique<DebeziumFormat>(columns, options);
}

}  // namespace weir
