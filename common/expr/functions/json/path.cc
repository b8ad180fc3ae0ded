#include "common/expr/functions/json/path.h"

#include <algorithm>
#include <compare>
#include <utility>

#include "common/base/error.h"
#include "common/data/number_text.h"

namespace weir::expr {
namespace {

using Kind = JsonDocument::Kind;
using Step = JsonStep::Kind;
using Test = JsonCondition::Kind;
using Value = JsonDocument::Value;

// Each .. and each nested filter can multiply the work.
constexpr size_t kMostVisits = 1 << 26;

struct Scalar {
  Kind kind = Kind::kNull;
  std::string_view text;
};

std::partial_ordering CompareNumbers(std::string_view a, std::string_view b) {
  int64_t whole_a = 0;
  int64_t whole_b = 0;
  const IntegerRange range = RangeOf(TypeId::kBigInt);
  if (ParseInteger(a, range, whole_a) && ParseInteger(b, range, whole_b))
    return whole_a <=> whole_b;
  double x = 0;
  double y = 0;
  return ParseDouble(a, x) && ParseDouble(b, y) ? x <=> y : std::partial_ordering::unordered;
}

// A number can equal a string that spells it, but is not ordered against one.
bool Compare(Test test, const Scalar& a, const Scalar& b) {
  const bool mixed = test == Test::kEqual && std::min(a.kind, b.kind) == Kind::kNumber &&
                     std::max(a.kind, b.kind) == Kind::kString;
  if (!mixed && (a.kind != b.kind || a.kind > Kind::kString)) return false;
  if (a.kind < Kind::kNumber) return test == Test::kEqual && a.text == b.text;
  const std::partial_ordering order =
      mixed || a.kind == Kind::kNumber ? CompareNumbers(a.text, b.text) : a.text <=> b.text;
  return test == Test::kEqual ? order == 0 : test == Test::kLess ? order < 0 : order <= 0;
}

bool GivesSeveral(const JsonStep& step, bool is_last) {
  // At the end, several keys give one object.
  if (step.kind == Step::kMembers) return step.keys.size() > 1 && !is_last;
  if (step.kind == Step::kElements) return step.indexes.size() > 1;
  return step.kind != Step::kLength;
}

// Takes all the values reached so far through one step at a time. They are the top of a stack.
class Walker {
 public:
  Walker(JsonDocument& document, std::vector<Value>& stack) : document_(document), stack_(stack) {}

  // Unless lax, a step must suit its value as long as the path names only one.
  std::optional<Value> Walk(const JsonSteps& steps, Value start, bool is_lax) {
    const size_t base = stack_.size();
    stack_.push_back(start);
    bool several = false;
    bool lost = false;
    for (const JsonStep& step : steps) {
      const bool is_last = &step == &steps.back();
      if (step.kind == Step::kLength) {
        CountAll(base, std::exchange(several, false));
        break;
      }
      const size_t end = stack_.size();
      for (size_t i = base; i < end; ++i) lost |= !Apply(step, stack_[i], is_last) && !several;
      stack_.erase(At(base), At(end));
      several |= GivesSeveral(step, is_last);
    }
    std::optional<Value> found;
    if (several && (is_lax || !lost)) found = Gather(Kind::kArray, base);
    if (!several && stack_.size() > base) found = stack_[base];
    stack_.resize(base);
    return found;
  }

 private:
  std::vector<Value>::iterator At(size_t index) {
    return stack_.begin() + static_cast<ptrdiff_t>(index);
  }

  // Takes the values from `base` on off the stack.
  Value Gather(Kind kind, size_t base) {
    const Value container = document_.AddContainer(kind, std::span(stack_).subspan(base));
    stack_.resize(base);
    return container;
  }

  // Replaces the values by how many they are, or the only one by how many it holds.
  void CountAll(size_t base, bool several) {
    if (!several) {
      const bool counts = stack_.size() > base && !document_.IsScalar(stack_[base]);
      const Value value = counts ? stack_[base] : 0;
      stack_.resize(base);
      if (!counts) return;
      document_.AppendChildren(value, stack_);
    }
    const size_t count = stack_.size() - base;
    stack_.resize(base);
    stack_.push_back(document_.AddNumber(count));
  }

  // Pushes what the step leads to. Returns false if it does not suit the value.
  bool Apply(const JsonStep& step, Value value, bool is_last) {
    const size_t base = stack_.size();
    bool suits = true;
    if (step.kind == Step::kMembers) {
      suits = PushMembers(step, value, is_last);
    } else if (step.kind == Step::kChildren) {
      document_.AppendChildren(value, stack_);
    } else if (step.kind == Step::kDescendants) {
      PushContainers(value);
    } else if (step.kind == Step::kFilter) {
      suits = PushPassing(*step.condition, value);
    } else {
      suits = document_.kind(value) == Kind::kArray;
      if (suits) PushElements(step, value);
    }
    visits_ += 1 + stack_.size() - base;
    if (visits_ > kMostVisits) throw Invalid("a JSON path visits more than {} values", kMostVisits);
    return suits;
  }

  bool PushMembers(const JsonStep& step, Value object, bool is_last) {
    if (document_.kind(object) != Kind::kObject) return false;
    const size_t base = stack_.size();
    for (const std::string& key : step.keys) {
      if (const auto member = document_.Member(object, key)) stack_.push_back(*member);
    }
    if (step.keys.size() == 1) return stack_.size() > base;
    if (is_last) stack_.push_back(Gather(Kind::kObject, base));
    return true;
  }

  void PushElements(const JsonStep& step, Value array) {
    const size_t base = stack_.size();
    document_.AppendChildren(array, stack_);
    const auto count = static_cast<int64_t>(stack_.size() - base);
    const auto from_start = [&](int64_t index) { return index < 0 ? index + count : index; };
    const auto push = [&](int64_t index) {
      if (index >= 0 && index < count) stack_.push_back(stack_[base + index]);
    };
    if (step.kind == Step::kElements) {
      for (const int64_t index : step.indexes) push(from_start(index));
    } else if (step.indexes[0] <= 0 || step.indexes[1] >= 0) {
      const int64_t end = std::min(from_start(step.indexes[1]), count);
      for (int64_t i = std::max<int64_t>(from_start(step.indexes[0]), 0); i < end; ++i) push(i);
    }
    stack_.erase(At(base), At(base + count));
  }

  // Each before what it holds.
  void PushContainers(Value value) {
    std::vector<Value> waiting = {value};
    while (!waiting.empty()) {
      const Value next = waiting.back();
      waiting.pop_back();
      if (document_.IsScalar(next)) continue;
      stack_.push_back(next);
      const size_t base = waiting.size();
      document_.AppendChildren(next, waiting);
      std::ranges::reverse(std::span(waiting).subspan(base));
    }
  }

  // Tests an array's elements, or an object itself.
  bool PushPassing(const JsonCondition& condition, Value value) {
    if (document_.IsScalar(value)) return false;
    size_t kept = stack_.size();
    if (document_.kind(value) == Kind::kObject) {
      stack_.push_back(value);
    } else {
      document_.AppendChildren(value, stack_);
    }
    for (size_t i = kept; i < stack_.size(); ++i) {
      if (Passes(condition, stack_[i])) stack_[kept++] = stack_[i];
    }
    stack_.resize(kept);
    return true;
  }

  bool Passes(const JsonCondition& condition, Value value) {
    const auto passes = [&](const JsonCondition& part) { return Passes(part, value); };
    if (condition.kind == Test::kAll) return std::ranges::all_of(condition.parts, passes);
    if (condition.kind == Test::kAny) return std::ranges::any_of(condition.parts, passes);
    if (condition.kind == Test::kNot) return !passes(condition.parts.front());
    const auto left = Read(condition.left, value);
    if (!left || condition.kind == Test::kExists) return left.has_value();
    if (condition.kind == Test::kMatches) {
      const bool matches = left->kind <= Kind::kString && condition.regex->IsIn(left->text);
      if (condition.regex->gave_up()) throw Invalid("a regex in a JSON path backtracks too much");
      return matches;
    }
    const auto right = Read(condition.right, value);
    return right && Compare(condition.kind, *left, *right);
  }

  std::optional<Scalar> Read(const JsonOperand& operand, Value value) {
    if (!operand.path) return Scalar{operand.kind, operand.text};
    const auto found = Walk(*operand.path, operand.from_root ? JsonDocument::kRoot : value, false);
    if (!found) return std::nullopt;
    return Scalar{document_.kind(*found), document_.text(*found)};
  }

  JsonDocument& document_;
  std::vector<Value>& stack_;
  size_t visits_ = 0;
};

}  // namespace

std::optional<Value> JsonPath::Find(JsonDocument& document) {
  scratch_.clear();
  return Walker(document, scratch_).Walk(steps_, JsonDocument::kRoot, is_lax_);
}

}  // namespace weir::expr
