#include "jobmanager/planner/binder/names.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "common/base/text.h"

namespace weir::planner {

NameIndex::NameIndex(std::span<const Field> fields) {
  for (const Field& field : fields) Add(field.name);
}

void NameIndex::Add(std::string name) {
  by_lower_case_.emplace(absl::AsciiStrToLower(name), static_cast<uint32_t>(names_.size()));
  names_.push_back(std::move(name));
}

bool NameIndex::HasExactly(const std::string& name) const {
  const auto [begin, end] = by_lower_case_.equal_range(absl::AsciiStrToLower(name));
  return std::any_of(begin, end, [&](const auto& entry) { return names_[entry.second] == name; });
}

std::optional<uint32_t> NameIndex::Find(const sql::Name& name) const {
  const bool exact = HasExactly(name.text);
  const auto [begin, end] = by_lower_case_.equal_range(absl::AsciiStrToLower(name.text));
  std::optional<uint32_t> found;
  for (auto entry = begin; entry != end; ++entry) {
    if (exact && names_[entry->second] != name.text) continue;
    if (found && exact) {
      throw InvalidAt(name.span, "{} is ambiguous: several columns have that name",
                      Quoted(name.text));
    }
    if (found) {
      throw InvalidAt(name.span, "{} is ambiguous: it may be {} or {}", Quoted(name.text),
                      Quoted(names_[*found]), Quoted(names_[entry->second]));
    }
    found = entry->second;
  }
  return found;
}

uint32_t NameIndex::Get(const sql::Name& name, std::string_view kind,
                        std::string_view owner) const {
  if (const std::optional<uint32_t> found = Find(name)) return *found;
  throw InvalidAt(name.span, "no {} {} in {}{}", kind, Quoted(name.text), owner,
                  DidYouMean(name.text, names_));
}

sql::Span SpanOf(const sql::Path& path) { return path.front().span.Through(path.back().span); }

std::vector<std::string> UniqueNames(const Schema& schema) {
  std::set<std::string> taken;
  std::map<std::string, int> next_suffix;
  std::vector<std::string> names;
  for (const Field& column : schema) {
    std::string name = column.name;
    while (!taken.insert(name).second)
      name = column.name + std::to_string(next_suffix[column.name]++);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace weir::planner
