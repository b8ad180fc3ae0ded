#include "jobmanager/sql/script.h"

#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "jobmanager/sql/characters.h"

namespace weir::sql {
namespace {

constexpr size_t kNone = std::string_view::npos;

// How much of a long line is shown on each side of the caret, in bytes.
constexpr size_t kContext = 120;

constexpr std::array<std::string_view, 11> kSecretWords = {
    "password", "passwd", "pwd",     "secret",     "token",    "credential",
    "jaas",     "apikey", "api-key", "access-key", "user-info"};

// Where the value that starts at `begin` ends: at its closing quote, or with the script.
size_t EndOfValue(std::string_view text, size_t begin) {
  size_t quote = text.find('\'', begin);
  while (quote != kNone && text.substr(quote, 2) == "''") quote = text.find('\'', quote + 2);
  return std::min(quote, text.size());
}

// Where the value starts, if `position` is within a key: of 'key' = 'value', or of key=value.
size_t StartOfValue(std::string_view text, size_t position) {
  const size_t key_end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-", position);
  if (key_end == kNone) return kNone;
  const bool quoted_key = text[key_end] == '\'' || text[key_end] == '"';
  size_t value = text.find_first_not_of(" \t\r\n", key_end + (quoted_key ? 1 : 0));
  if (value == kNone) return kNone;
  const bool assigned = text[value] == '=' || text[value] == ':';
  if (assigned) value = text.find_first_not_of(" \t\r\n", value + 1);
  if (value == kNone) return kNone;
  if (text[value] == '\'' || text[value] == '"') return assigned || quoted_key ? value + 1 : kNone;
  return assigned && (quoted_key || text[key_end] == '=') ? value : kNone;
}

// Marks the bytes of secret-looking values. It reads characters, not tokens, since the mistake at
// hand may be a missing quote.
std::vector<bool> FindSecrets(std::string_view original) {
  const std::string text = absl::AsciiStrToLower(std::string(original));
  std::vector<bool> secret(text.size());
  const auto mark = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) secret[i] = true;
  };
  for (const std::string_view word : kSecretWords) {
    for (size_t at = text.find(word); at != kNone; at = text.find(word, at)) {
      const size_t value = StartOfValue(text, at);
      if (value == kNone) {
        at = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-", at);
        continue;
      }
      at = EndOfValue(text, value);
      mark(value, at);
    }
  }
  for (size_t at = text.find("://"); at != kNone; at = text.find("://", at + 3)) {
    const size_t end = text.find_first_of("@/' \n", at + 3);
    if (end != kNone && text[end] == '@') mark(at + 3, end);
  }
  return secret;
}

size_t StartOfLine(std::string_view text, size_t position) {
  return position == 0 ? 0 : text.rfind('\n', position - 1) + 1;
}

// The line that holds the start of `span`, and carets beneath the span.
std::string Excerpt(const Span& span) {
  const std::string_view text = span.script->text;
  const size_t line_begin = StartOfLine(text, span.begin);
  const size_t line_end = std::min(text.find_first_of("\r\n", span.begin), text.size());
  size_t position = std::max(line_begin, span.begin - std::min<size_t>(span.begin, kContext));
  while (position < span.begin && IsContinuationByte(text[position])) ++position;
  const size_t end = std::min(line_end, span.begin + kContext);
  const std::vector<bool> secret = FindSecrets(text);

  std::string line = position > line_begin ? "..." : "";
  std::string carets(line.size(), ' ');
  while (position < end) {
    const Character character = CharacterAt(text, position);
    size_t next = position + character.size;
    size_t width = 1;
    if (secret[position]) {
      while (next < end && secret[next]) ++next;
      width = 6;
      line.append(width, '*');
    } else if (!character.valid() || utf8proc_category(character.code) == UTF8PROC_CATEGORY_CC) {
      line += text[position] == '\t' ? ' ' : '?';
    } else {
      width = utf8proc_charwidth(character.code);
      line += text.substr(position, character.size);
    }
    if (position < span.end) carets.append(width, next <= span.begin ? ' ' : '^');
    position = next;
  }
  if (position < line_end) line += "...";
  if (!carets.ends_with('^')) carets += '^';
  return line + "\n" + carets;
}

}  // namespace

std::string_view Span::text() const {
  return std::string_view(script->text).substr(begin, end - begin);
}

std::string Span::Place() const {
  const std::string_view before = std::string_view(script->text).substr(0, begin);
  return fmt::format("{}:{}:{}", script->name, std::count(before.begin(), before.end(), '\n') + 1,
                     CountCharacters(before.substr(StartOfLine(before, begin))) + 1);
}

PlacedError::PlacedError(const Span& span, const Error& error)
    : Error(error.code(), fmt::format("{}: {}\n{}", span.Place(), error.what(), Excerpt(span))) {}

}  // namespace weir::sql
