#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/expr/functions/json/document.h"
#include "common/expr/functions/text/regex.h"

// Paths in the dialect that Flink reads, which is Jayway's JsonPath with "lax" or "strict" before
// it.
namespace weir::expr {

struct JsonCondition;

struct JsonStep {
  enum class Kind : uint8_t {
    kMembers,      // .a, ['a', 'b']
    kElements,     // [0], [0, -1]
    kSlice,        // [1:3]
    kChildren,     // .*, [*]
    kDescendants,  // .., which gives the value itself too
    kFilter,       // [?(@.n > 1)]
    kLength,       // .length()
  };

  Kind kind;
  std::vector<std::string> keys;
  std::vector<int64_t> indexes;  // Of a slice: its start and end.
  std::shared_ptr<JsonCondition> condition;
};

using JsonSteps = std::vector<JsonStep>;

// A path from the root or from the value being tested, or else a constant.
struct JsonOperand {
  std::optional<JsonSteps> path;
  bool from_root = false;
  JsonDocument::Kind kind = JsonDocument::Kind::kNull;
  std::string text;
};

struct JsonCondition {
  enum class Kind : uint8_t { kAll, kAny, kNot, kExists, kEqual, kLess, kLessOrEqual, kMatches };

  Kind kind;
  std::vector<JsonCondition> parts;
  JsonOperand left;
  JsonOperand right;
  std::shared_ptr<Regex> regex;
};

class JsonPath {
 public:
  // Throws if `text` is malformed.
  explicit JsonPath(std::string_view text);

  // The one value that it names; or an array of all, if it could name several. Nothing if it
  // leads nowhere.
  std::optional<JsonDocument::Value> Find(JsonDocument& document);

  bool is_lax() const { return is_lax_; }

 private:
  bool is_lax_ = false;
  JsonSteps steps_;
  std::vector<JsonDocument::Value> scratch_;
};

}  // namespace weir::expr
