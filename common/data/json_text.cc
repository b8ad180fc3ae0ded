#include "common/data/json_text.h"

#include <absl/strings/escaping.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/data/number_text.h"
#include "common/data/value_text.h"

namespace weir {
namespace {

// Neither to be escaped, nor a part of a longer sequence.
bool IsPlain(char c) { return c != '"' && c != '\\' && static_cast<signed char>(c) >= ' '; }

void AppendEscape(char c, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (const size_t index = kSpecial.find(c); index != std::string_view::npos) {
    out += {'\\', kLetters[index]};
  } else {
    out += fmt::format("\\u{:04X}", static_cast<int>(c));
  }
}

struct Member {
  std::string_view key;
  const Type* type;
  const Column* column;
  size_t row;
};

std::vector<Member> MembersOf(const Type& type, const Column& column, size_t row) {
  std::vector<Member> members;
  const auto fields = column.fields();
  if (type.id() == TypeId::kRow) {
    for (size_t i = 0; i < fields.size(); ++i) {
      members.push_back({type.fields()[i].name, &type.fields()[i].type, fields[i].get(), row});
    }
    return members;
  }
  const ListRef list = column.Values<ListRef>()[row];
  for (RowIndex i = list.begin; i < list.end(); ++i) {
    const std::string_view key =
        fields[0]->IsNull(i) ? "null" : fields[0]->Values<StringRef>()[i].view();
    members.push_back({key, &type.fields()[1].type, fields[1].get(), i});
  }
  return members;
}

void AppendObject(std::vector<Member> members, std::string& out) {
  std::ranges::sort(members, {}, &Member::key);
  out += '{';
  for (const Member& member : members) {
    if (&member != members.data()) out += ',';
    AppendJsonString(member.key, out);
    out += ':';
    AppendJsonText(*member.type, *member.column, member.row, out);
  }
  out += '}';
}

void AppendArray(const Type& element, const Column& elements, ListRef list, std::string& out) {
  out += '[';
  for (RowIndex i = list.begin; i < list.end(); ++i) {
    if (i > list.begin) out += ',';
    AppendJsonText(element, elements, i, out);
  }
  out += ']';
}

void AppendIsoTime(const Type& type, const Column& column, size_t row, std::string& out) {
  const size_t start = out.size();
  AppendText(column, row, out);
  if (const size_t blank = out.find(' ', start); blank != std::string::npos) out[blank] = 'T';
  if (out.find('.', start) != std::string::npos) {
    out.erase(out.find_last_not_of('0') + 1);
    if (out.back() == '.') out.pop_back();
  }
  if (type.id() == TypeId::kTimestampLtz) out += 'Z';
}

void AppendScalar(const Type& type, const Column& column, size_t row, std::string& out) {
  if (type.id() == TypeId::kBoolean) {
    out += column.Values<bool>()[row] ? "true" : "false";
  } else if (type.IsText()) {
    AppendJsonString(column.Values<StringRef>()[row].view(), out);
  } else if (type.IsBinary()) {
    const std::string_view bytes = column.Values<StringRef>()[row].view();
    AppendJsonString(absl::Base64Escape({bytes.data(), bytes.size()}), out);
  } else if (type.IsInteger()) {
    AppendText(column, row, out);
  } else if (type.IsFloating() ? std::isfinite(column.Values<double>()[row]) : type.IsNumeric()) {
    thread_local std::string number;
    number.clear();
    // A FLOAT is written with the digits of a DOUBLE.
    type.IsFloating() ? AppendDouble(column.Values<double>()[row], number)
                      : AppendText(column, row, number);
    AppendJsonNumber(number, out);
  } else {
    out += '"';
    type.IsFloating() ? AppendText(column, row, out) : AppendIsoTime(type, column, row, out);
    out += '"';
  }
}

}  // namespace

bool HasJsonText(const Type& type) {
  const TypeId id = type.id();
  if (id == TypeId::kIntervalDayTime || id == TypeId::kIntervalYearMonth) return false;
  if ((id == TypeId::kMap || id == TypeId::kMultiset) && !type.fields()[0].type.IsText()) {
    return false;
  }
  return std::ranges::all_of(type.fields(), HasJsonText, &Field::type);
}

void AppendJsonText(const Type& type, const Column& column, size_t row, std::string& out) {
  if (column.IsNull(row) || type.id() == TypeId::kNull) {
    out += "null";
  } else if (type.id() == TypeId::kArray) {
    AppendArray(type.fields()[0].type, *column.fields()[0], column.Values<ListRef>()[row], out);
  } else if (type.IsNested()) {
    AppendObject(MembersOf(type, column, row), out);
  } else {
    AppendScalar(type, column, row, out);
  }
}

void AppendJsonNumber(std::string_view number, std::string& out) {
  constexpr int64_t kLeastPlainExponent = -6;
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  int64_t shift = 0;
  if (mantissa.size() < number.size() &&
      !ParseInteger(number.substr(mantissa.size() + 1), RangeOf(TypeId::kInt), shift)) {
    out += number;
    return;
  }
  const size_t point = std::min(mantissa.find('.'), mantissa.size() - 1);
  const int64_t scale = static_cast<int64_t>(mantissa.size() - 1 - point) - shift;
  const size_t first = mantissa.find_first_of("123456789");
  if (first != std::string_view::npos && number.front() == '-') out += '-';

  const size_t start = out.size();
  std::ranges::remove_copy(mantissa.substr(std::min(first, mantissa.size() - 1)),
                           std::back_inserter(out), '.');
  const auto digits = static_cast<int64_t>(out.size() - start);
  const int64_t exponent = digits - 1 - scale;
  if (scale < 0 || exponent < kLeastPlainExponent) {
    if (digits > 1) out.insert(start + 1, ".");
    out += fmt::format("E{:+}", exponent);
  } else if (scale > 0) {
    out.insert(start, std::max<int64_t>(-exponent, 0), '0');
    out.insert(out.size() - scale, ".");
  }
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t plain = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsPlain(text[i])) continue;
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[i]),
                                       std::ssize(text.substr(i)), &code);
    if (size > 1) {
      i += size - 1;
      continue;
    }
    out += text.substr(plain, i - plain);
    size == 1 ? AppendEscape(text[i], out) : void(out += "\uFFFD");
    plain = i + 1;
  }
  out += text.substr(plain);
  out += '"';
}

}  // namespace weir
