#include "common/formats/json/json_format.h"

#include "common/formats/json/json_decoder.h"
#include "common/formats/json/json_writer.h"

namespace weir {
namespace {

class JsonEncoder final : public Encoder {
 public:
  JsonEncoder(const Schema& columns, const JsonStyle& style) : columns_(columns), style_(style) {}

  void Encode(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.size; ++row) {
      AppendJsonObject(columns_, batch.columns, row, out, style_);
      out += '\n';
    }
  }

 private:
  const Schema& columns_;
  const JsonStyle& style_;
};

class JsonFormat final : public Format {
 public:
  JsonFormat(Schema columns, TableOptions& options)
      : columns_(std::move(columns)), ignore_errors_(options.Flag("json.ignore-parse-errors")) {
    style_.omit_null_fields = options.Flag("json.encode.ignore-null-fields");
    style_.values = {.shortest_timestamps = true,
                     .shortest_decimals = !options.Flag("json.encode.decimal-as-plain-number"),
                     // Both are always read.
                     .iso_timestamps = options.Choice("json.timestamp-format.standard",
                                                      {"SQL", "ISO-8601"}) != "SQL",
                     .zone_suffix = true};
    const std::string strict = "json.fail-on-missing-field";
    options.Lacks({strict}, options.Flag(strict));
    options.Harmless(
        {"json.decode.json-parser.enabled", "json.map-null-key.mode", "json.map-null-key.literal"});
  }

  std::string_view FileExtension() const override { return ".json"; }

  std::unique_ptr<Decoder> MakeDecoder(const Schema& read) const override {
    return MakeJsonDecoder(read, ignore_errors_);
  }

  std::unique_ptr<Encoder> MakeEncoder() const override {
    return std::make_unique<JsonEncoder>(columns_, style_);
  }

 private:
  Schema columns_;
  bool ignore_errors_;
  JsonStyle style_;
};

}  // namespace

std::unique_ptr<Format> MakeJsonFormat(const Schema& columns, TableOptions& options) {
  return std::make_unique<JsonFormat>(columns, options);
}

}  // namespace weir
