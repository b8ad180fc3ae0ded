#include <algorithm>

#include "jobmanager/sql/grammar.h"
#include "jobmanager/sql/limits.h"

namespace weir::sql {
namespace {

using Sets = std::vector<GroupingSet>;

size_t CountKeys(const Sets& sets) {
  size_t keys = 0;
  for (const GroupingSet& set : sets) keys += set.size();
  return keys;
}

class GroupByParser {
 public:
  GroupByParser(Tokens& tokens, Select& select) : tokens_(tokens), select_(select) {}

  void Parse() {
    Sets product(1);
    bool plain = true;
    do {
      plain = plain && !tokens_.SeesAny({"GROUPING SETS", "ROLLUP (", "CUBE ("});
      Multiply(product, ParseElement());
    } while (tokens_.Accept(","));
    if (!plain) select_.grouping_sets = std::move(product);
  }

 private:
  void CheckSize(size_t sets, size_t keys) const {
    if (sets > kMaxGroupingSets) {
      throw InvalidAt(*select_.group_by, "there are more than {} grouping sets", kMaxGroupingSets);
    }
    if (keys > kMaxGroupingSetKeys) {
      throw InvalidAt(*select_.group_by, "the grouping sets hold more than {} keys together",
                      kMaxGroupingSetKeys);
    }
  }

  // Joins each of `sets` with each of `factor`.
  void Multiply(Sets& sets, const Sets& factor) const {
    if (factor.size() == 1 && factor[0].empty()) return;
    CheckSize(sets.size() * factor.size(),
              CountKeys(sets) * factor.size() + CountKeys(factor) * sets.size());
    Sets product;
    const auto join = [&](GroupingSet set, const GroupingSet& more) {
      set.insert(set.end(), more.begin(), more.end());
      product.push_back(std::move(set));
    };
    for (GroupingSet& set : sets) {
      for (size_t i = 0; i + 1 < factor.size(); ++i) join(set, factor[i]);
      join(std::move(set), factor.back());  // So a long list of plain keys takes linear time.
    }
    sets = std::move(product);
  }

  Sets ParseElement() {
    const Tokens::Nesting nesting(tokens_);
    if (tokens_.Accept("GROUPING SETS")) return ParseGroupingSets();
    if (tokens_.Accept("ROLLUP (")) return ParseRollup();
    if (tokens_.Accept("CUBE (")) return ParseCube();
    return {ParseKeys()};
  }

  Sets ParseGroupingSets() {
    Sets sets;
    tokens_.Expect("(");
    do {
      for (GroupingSet& set : ParseElement()) sets.push_back(std::move(set));
      CheckSize(sets.size(), CountKeys(sets));
    } while (tokens_.Accept(","));
    tokens_.Expect(")");
    return sets;
  }

  Sets ParseRollup() {
    Sets prefixes(1);
    do {
      Sets longer = {prefixes.back()};
      Multiply(longer, {ParseKeys()});
      prefixes.push_back(std::move(longer[0]));
      CheckSize(prefixes.size(), CountKeys(prefixes));
    } while (tokens_.Accept(","));
    tokens_.Expect(")");
    std::reverse(prefixes.begin(), prefixes.end());
    return prefixes;
  }

  Sets ParseCube() {
    Sets subsets(1);
    do {
      Multiply(subsets, {ParseKeys(), {}});
    } while (tokens_.Accept(","));
    tokens_.Expect(")");
    return subsets;
  }

  // "a", "(a, b)" or "()".
  GroupingSet ParseKeys() {
    GroupingSet set;
    if (!tokens_.Accept("( )")) AddKeys(ParseExpression(tokens_), set);
    return set;
  }

  void AddKeys(const ExpressionPtr& keys, GroupingSet& set) {
    const std::vector<ExpressionPtr> members = MembersOf(keys);
    if (members.size() > 1) {
      for (const ExpressionPtr& member : members) AddKeys(member, set);
      return;
    }
    set.push_back(static_cast<uint32_t>(select_.keys.size()));
    select_.keys.push_back(keys);
  }

  Tokens& tokens_;
  Select& select_;
};

}  // namespace

void ParseGroupKeys(Tokens& tokens, Select& select) { GroupByParser(tokens, select).Parse(); }

}  // namespace weir::sql
