#include "common/formats/value_writer.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "common/data/value_text.h"

namespace weir {
namespace {

// Requires a '.' in the number at the end of `out`.
void TrimFraction(std::string& out) {
  while (out.back() == '0') out.pop_back();
  if (out.back() == '.') out.pop_back();
}

// Rewrites the plain decimal at `start` as BigDecimal.stripTrailingZeros().toString() gives it,
// which uses an exponent for multiples of ten and below 1E-6.
void ShortenDecimal(bool has_fraction, size_t start, std::string& out) {
  if (has_fraction) TrimFraction(out);
  if (out[start] == '-') ++start;
  const std::string_view plain = std::string_view(out).substr(start);
  const bool tiny = plain.starts_with("0.000000");
  if (!tiny && (plain.size() == 1 || plain.back() != '0')) return;

  const size_t first = plain.find_first_not_of("0.");
  std::string digits(plain.substr(first, plain.find_last_not_of('0') + 1 - first));
  const int exponent = tiny ? 1 - static_cast<int>(first) : static_cast<int>(plain.size()) - 1;
  if (digits.size() > 1) digits.insert(1, ".");
  out.resize(start);
  out += fmt::format("{}E{:+}", digits, exponent);
}

void RestyleTime(const Type& type, const ValueStyle& style, size_t start, std::string& out) {
  if (style.iso_timestamps && type.IsTimestamp()) out[out.find(' ', start)] = 'T';
  if (style.shortest_timestamps && out.find('.', start) != std::string::npos) TrimFraction(out);
  if (style.zone_suffix && type.id() == TypeId::kTimestampLtz) out += 'Z';
}

}  // namespace

void AppendScalar(const Type& type, const Column& column, size_t row, const ValueStyle& style,
                  std::string& out) {
  if (type.IsInteger()) {
    const fmt::format_int text(column.Values<int64_t>()[row]);
    out.append(text.data(), text.size());
  } else if (type.id() == TypeId::kBoolean) {
    out += column.Values<bool>()[row] ? "true" : "false";
  } else if (type.IsBinary()) {
    const std::string_view bytes = column.Values<StringRef>()[row].view();
    out += absl::Base64Escape({bytes.data(), bytes.size()});
  } else {
    const size_t start = out.size();
    AppendText(column, row, out);
    if (type.IsTimestamp() || type.id() == TypeId::kTime) RestyleTime(type, style, start, out);
    if (type.id() == TypeId::kDecimal && style.shortest_decimals) {
      ShortenDecimal(column.type().scale() > 0, start, out);
    }
  }
}

}  // namespace weir
