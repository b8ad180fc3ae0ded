// URLs, as java.net.URL takes them apart and as HTML forms encode them.

#include <absl/strings/ascii.h>

#include "common/data/number_text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"

namespace weir::expr {
namespace {

using std::string_view;
using Part = std::optional<string_view>;

struct Url {
  Part protocol, authority, user, host, file, path, query, fragment;
};

// Shortens `text` to what precedes the separator, and returns what follows it.
Part CutAt(char separator, string_view& text) {
  const size_t found = text.find(separator);
  if (found == kNotFound) return std::nullopt;
  const string_view rest = text.substr(found + 1);
  text = text.substr(0, found);
  return rest;
}

Part KnownProtocol(string_view written) {
  for (const string_view known : {"https", "http", "ftp", "file", "mailto", "jar"}) {
    if (std::ranges::equal(written, known, {}, absl::ascii_tolower)) return known;
  }
  return std::nullopt;
}

// Returns false if the port is no number.
bool ReadAuthority(string_view authority, Url& url) {
  url.authority = authority;
  string_view host = authority;
  if (const Part rest = CutAt('@', authority)) {
    if (rest->find('@') != kNotFound) return true;
    url.user = authority;
    host = *rest;
  }
  // An IPv6 address holds colons itself.
  const size_t bracket = host.starts_with('[') ? host.find(']') : 0;
  if (bracket == kNotFound) return false;
  const size_t colon = std::min(host.find(':', bracket), host.size());
  if (bracket > 0 && colon != bracket + 1) return false;
  url.host = host.substr(0, colon);
  const string_view port = host.substr(std::min(colon + 1, host.size()));
  int64_t number = 0;
  return port.empty() || ParseInteger(port, {-1, RangeOf(TypeId::kInt).max}, number);
}

std::optional<Url> ReadUrl(string_view text) {
  text = TrimBlanks(text);
  const Part after_protocol = CutAt(':', text);
  Url url = {.protocol = KnownProtocol(text), .host = ""};
  if (!after_protocol || !url.protocol) return std::nullopt;
  string_view rest = *after_protocol;
  url.fragment = CutAt('#', rest);
  if (rest.starts_with("//") && !rest.starts_with("////")) {
    const auto end =
        std::find_if(rest.begin() + 2, rest.end(), [](char c) { return c == '/' || c == '?'; });
    if (!ReadAuthority({rest.begin() + 2, end}, url)) return std::nullopt;
    rest = {end, rest.end()};
  }
  url.file = rest;
  url.query = CutAt('?', rest);
  url.path = rest;
  return url;
}

Part PartNamed(string_view name, const Url& url) {
  if (name == "HOST") return url.host;
  if (name == "PATH") return url.path;
  if (name == "QUERY") return url.query;
  if (name == "REF") return url.fragment;
  if (name == "PROTOCOL") return url.protocol;
  if (name == "FILE") return url.file;
  if (name == "AUTHORITY") return url.authority;
  if (name == "USERINFO") return url.user;
  return std::nullopt;
}

Part ValueOf(string_view key, Part query) {
  while (query) {
    string_view pair = *query;
    query = CutAt('&', pair);
    if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) {
      return pair.substr(key.size() + 1);
    }
  }
  return std::nullopt;
}

std::optional<Slice> ParseUrl(string_view text, string_view name, std::optional<string_view> key) {
  const auto url = ReadUrl(text);
  if (!url || (key && name != "QUERY")) return std::nullopt;
  const Part part = key ? ValueOf(*key, url->query) : PartNamed(name, *url);
  return part ? std::optional(Slice{*part}) : std::nullopt;
}

Fault Encode(std::string& out, string_view text) {
  constexpr string_view kDigits = "0123456789ABCDEF";
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '*' || c == '_') {
      out += c;
    } else if (c == ' ') {
      out += '+';
    } else {
      out += {'%', kDigits[static_cast<uint8_t>(c) >> 4], kDigits[c & 0xF]};
    }
  }
  return Fault::kNone;
}

KernelPtr DecodeKernel(const Expr&) {
  return Vectorize([bytes = std::string(), out = std::string()](string_view text) mutable -> Part {
    bytes.clear();
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '%') {
        bytes += text[at] == '+' ? ' ' : text[at];
        continue;
      }
      const auto byte = at + 2 < text.size() ? ParseHex(text.substr(at + 1, 2)) : std::nullopt;
      if (!byte) return std::nullopt;
      bytes += static_cast<char>(*byte);
      at += 2;
    }
    out.clear();
    AppendRepaired(bytes, out);
    return out;
  });
}

}  // namespace

void AddUrls(Registry& registry) {
  const Type string = Type::String();
  registry.Add(
      {"PARSE_URL", "PARSE_URL(url, part[, key])",
       "The PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF, or a key's value "
       "in the QUERY. NULL unless the protocol is http, https, ftp, file, mailto or jar.",
       Signature({Text, Text, Text}, string, 1), Each<ParseUrl>});
  registry.Add({"URL_ENCODE", "URL_ENCODE(string)", "As application/x-www-form-urlencoded.",
                Signature({Text}, string), Builds<Encode>});
  registry.Add({"URL_DECODE", "URL_DECODE(string)",
                "The reverse of URL_ENCODE; NULL for a malformed escape.",
                Signature({Text}, string), DecodeKernel});
}

}  // namespace weir::expr
