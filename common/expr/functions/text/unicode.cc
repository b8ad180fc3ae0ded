#include "common/expr/functions/text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

namespace weir::expr {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr uint64_t kHighBits = 0x8080808080808080;

uint64_t WordAt(std::string_view text, size_t position) {
  uint64_t word = 0;
  std::memcpy(&word, text.data() + position, kWord);
  return word;
}

// Returns false, and appends nothing, unless `text` is ASCII. `first` is the letter A to be
// changed.
bool AppendWithAsciiCaseFlipped(std::string_view text, char first, std::string& out) {
  if (!IsAscii(text)) return false;
  const size_t start = out.size();
  out += text;
  for (char& c : std::span(out).subspan(start)) {
    c = static_cast<char>(static_cast<uint8_t>(c - first) < 26 ? c ^ ('a' - 'A') : c);
  }
  return true;
}

utf8proc_category_t CategoryOf(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code));
}

bool HasCase(char32_t code) {
  const utf8proc_category_t category = CategoryOf(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

}  // namespace

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  size_t position = 0;
  for (; position + kWord <= text.size(); position += kWord) bits |= WordAt(text, position);
  for (; position < text.size(); ++position) bits |= static_cast<uint8_t>(text[position]);
  return (bits & kHighBits) == 0;
}

int64_t CountCodePoints(std::string_view text) {
  return std::ssize(text) - (IsAscii(text) ? 0 : std::ranges::count_if(text, IsContinuation));
}

std::string_view FirstCodePoints(std::string_view text, int64_t count) {
  if (count >= std::ssize(text)) return text;
  if (count <= 0) return text.substr(0, 0);
  if (IsAscii(text.substr(0, count))) return text.substr(0, count);
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) end = NextCodePoint(text, end);
  return text.substr(0, end);
}

std::optional<std::string_view> LastCodePoints(std::string_view text, int64_t count) {
  size_t start = text.size();
  while (count > 0) {
    if (start == 0) return std::nullopt;
    count -= !IsContinuation(text[--start]);
  }
  return text.substr(start);
}

char32_t ReadCodePoint(std::string_view text, size_t& position) {
  const auto lead = static_cast<uint8_t>(text[position++]);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kReplacementCharacter;
  const int following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  // The second byte's range rules out overlong forms and what lies beyond Unicode.
  uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x3F >> following);
  for (int i = 0; i < following; ++i, ++position, least = 0x80, most = 0xBF) {
    const auto byte = static_cast<uint8_t>(position < text.size() ? text[position] : 0);
    if (byte < least || byte > most) return kReplacementCharacter;
    code = code << 6 | (byte & 0x3F);
  }
  return IsSurrogate(code) ? kReplacementCharacter : code;
}

void AppendCodePoint(char32_t code, std::string& out) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), size);
}

void AppendRepaired(std::string_view bytes, std::string& out) {
  if (IsAscii(bytes)) {
    out += bytes;
    return;
  }
  for (size_t at = 0; at < bytes.size();) AppendCodePoint(ReadCodePoint(bytes, at), out);
}

std::optional<char32_t> ParseHex(std::string_view digits) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

void AppendUpper(std::string_view text, std::string& out) {
  if (AppendWithAsciiCaseFlipped(text, 'a', out)) return;
  for (size_t at = 0; at < text.size();) {
    const auto code = static_cast<utf8proc_int32_t>(ReadCodePoint(text, at));
    // The letters whose upper case is several letters are those that fold to several.
    std::array<utf8proc_int32_t, 4> folded{};
    int boundary = 0;
    const auto count =
        utf8proc_decompose_char(code, folded.data(), folded.size(), UTF8PROC_CASEFOLD, &boundary);
    if (count < 2 || count > std::ssize(folded) || CategoryOf(code) == UTF8PROC_CATEGORY_LU) {
      AppendCodePoint(utf8proc_toupper(code), out);
      continue;
    }
    for (const auto part : std::span(folded).first(count)) {
      AppendCodePoint(utf8proc_toupper(part), out);
    }
  }
}

void AppendLower(std::string_view text, std::string& out) {
  if (AppendWithAsciiCaseFlipped(text, 'A', out)) return;
  char32_t previous = 0;
  for (size_t at = 0; at < text.size();) {
    const char32_t code = ReadCodePoint(text, at);
    size_t next = at;
    if (code == U'İ') {
      out += "i\u0307";
    } else if (code == U'Σ' && HasCase(previous) &&
               (next == text.size() || !HasCase(ReadCodePoint(text, next)))) {
      out += "ς";
    } else {
      AppendCodePoint(utf8proc_tolower(static_cast<utf8proc_int32_t>(code)), out);
    }
    previous = code;
  }
}

}  // namespace weir::expr
