#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/data/type.h"

// Each Parse function ignores blanks around the text. It returns false, and leaves its result
// alone, if the text is no such value or lies outside the years 0001 to 9999.
namespace weir {

// 2024-03-01, 2024-3-1 or 2024/03/01.
bool ParseDate(std::string_view text, int64_t& days);

// A date; optionally a blank or T and H:m[:s[.fraction]]; then optionally Z or an offset, which
// converts to UTC. Digits beyond `precision` are dropped. The int64_t overloads are microseconds,
// for a precision up to 6, and the Int128 ones nanoseconds.
bool ParseTimestamp(std::string_view text, int precision, int64_t& micros);
bool ParseTimestamp(std::string_view text, int precision, Int128& nanos);

// Whether a timestamp's text ends in Z or an offset.
bool NamesOffset(std::string_view timestamp);

// H:m[:s[.fraction]], as nanoseconds of the day.
bool ParseTime(std::string_view text, int precision, int64_t& nanos);

// As they are appended, or a bare count of milliseconds or months.
bool ParseDayTimeInterval(std::string_view text, int64_t& millis);
bool ParseYearMonthInterval(std::string_view text, int64_t& months);

void AppendDate(int64_t days, std::string& out);
void AppendTime(int64_t nanos, int precision, std::string& out);
// "2024-03-01 08:05:00.000", with exactly `precision` decimals.
void AppendTimestamp(int64_t micros, int precision, std::string& out);
void AppendTimestamp(Int128 nanos, int precision, std::string& out);
// "+1 02:03:04.000" and "+1-02".
void AppendDayTimeInterval(int64_t millis, std::string& out);
void AppendYearMonthInterval(int64_t months, std::string& out);

}  // namespace weir
