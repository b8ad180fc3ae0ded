// ENCODE and DECODE.

#include <absl/strings/ascii.h>
#include <iconv.h>

#include <array>
#include <cerrno>

#include "common/base/text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/prepared.h"

namespace weir::expr {
namespace {

using std::string_view;

class Converter {
 public:
  Converter(const std::string& from, const std::string& to)
      : handle_(iconv_open(to.c_str(), from.c_str())) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (is_open()) iconv_close(handle_);
  }

  bool is_open() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  // Converts up to what it cannot, and returns that and all after it.
  string_view Append(string_view input, std::string& out) {
    char* next = const_cast<char*>(input.data());
    size_t left = input.size();
    while (left > 0 && !Step(&next, &left, out) && errno == E2BIG) {
    }
    return {next, left};
  }

  // Returns to the first state, in a character set that has several.
  void Finish(std::string& out) { Step(nullptr, nullptr, out); }

 private:
  bool Step(char** next, size_t* left, std::string& out) {
    std::array<char, 1024> buffer;
    char* end = buffer.data();
    size_t room = buffer.size();
    const bool done = iconv(handle_, next, left, &end, &room) != static_cast<size_t>(-1);
    const int error = errno;
    out.append(buffer.data(), end);
    errno = error;
    return done;
  }

  iconv_t handle_;
};

// As in Java, what a character set lacks becomes a question mark, and what is malformed U+FFFD.
class Charset {
 public:
  explicit Charset(string_view name)
      : name_(Canonical(name)), encoder_("UTF-8", BigEndian()), decoder_(BigEndian(), "UTF-8") {
    if (!encoder_.is_open() || !decoder_.is_open()) throw Unknown(name);
    if (name_ == "UTF-16") little_endian_decoder_.emplace("UTF-16LE", "UTF-8");
  }

  void Encode(string_view text, std::string& out) {
    if (name_ == "UTF-16" && !text.empty()) out += kBigEndianMark;
    while (text = encoder_.Append(text, out), !text.empty()) {
      encoder_.Append("?", out);
      text.remove_prefix(NextCodePoint(text, 0));
    }
    encoder_.Finish(out);
  }

  void Decode(string_view bytes, std::string& out) {
    if (name_ == "UTF-8") return AppendRepaired(bytes, out);
    Converter* decoder = &decoder_;
    if (little_endian_decoder_ && bytes.starts_with(kLittleEndianMark)) {
      decoder = &*little_endian_decoder_;
      bytes.remove_prefix(kLittleEndianMark.size());
    } else if (little_endian_decoder_ && bytes.starts_with(kBigEndianMark)) {
      bytes.remove_prefix(kBigEndianMark.size());
    }
    const size_t unit = name_.starts_with("UTF-16") ? 2 : name_.starts_with("UTF-32") ? 4 : 1;
    while (bytes = decoder->Append(bytes, out), !bytes.empty()) {
      AppendCodePoint(kReplacementCharacter, out);
      bytes.remove_prefix(std::min(unit, bytes.size()));
    }
    decoder->Finish(out);
  }

 private:
  static constexpr string_view kBigEndianMark = "\xFE\xFF";
  static constexpr string_view kLittleEndianMark = "\xFF\xFE";

  static Error Unknown(string_view name) {
    return Invalid("there is no character set {}", Quoted(name));
  }

  // iconv reads an empty name as the locale's, and options after a slash.
  static std::string Canonical(string_view name) {
    const auto belongs = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, belongs)) throw Unknown(name);
    std::string upper = absl::AsciiStrToUpper(std::string(name));
    if (upper.starts_with("UTF") && absl::ascii_isdigit(upper[3])) upper.insert(3, "-");
    return upper;
  }

  // Where Java defaults to this byte order, iconv takes the machine's.
  std::string BigEndian() const {
    return name_ == "UTF-16" || name_ == "UTF-32" ? name_ + "BE" : name_;
  }

  std::string name_;
  Converter encoder_;
  Converter decoder_;
  std::optional<Converter> little_endian_decoder_;
};

template <void (Charset::*kConvert)(string_view, std::string&)>
KernelPtr CharsetKernel(const Expr& call) {
  Prepared<Charset> prepared(*call.arguments[1]);
  const bool can_fail = !prepared.is_constant();
  return Vectorize(
      [prepared = std::move(prepared), out = std::string()](
          string_view input, string_view name) mutable -> Checked<string_view> {
        Charset* const charset = prepared.Get(name);
        if (charset == nullptr) return {{}, Fault::kBadArgument};
        out.clear();
        (charset->*kConvert)(input, out);
        return {out, TooLongIf(out.size() > kMaxResultBytes)};
      },
      can_fail);
}

}  // namespace

void AddCharsets(Registry& registry) {
  registry.Add({"ENCODE", "ENCODE(string, name of a character set)",
                "The bytes in UTF-8, UTF-16, ISO-8859-1, GBK or another that iconv knows.",
                Signature({Text, Text}, Type::Bytes()), CharsetKernel<&Charset::Encode>});
  registry.Add({"DECODE", "DECODE(bytes, name of a character set)",
                "The string, with U+FFFD for what is malformed.",
                Signature({Bytes, Text}, Type::String()), CharsetKernel<&Charset::Decode>});
}

}  // namespace weir::expr
