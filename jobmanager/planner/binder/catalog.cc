#include "jobmanager/planner/binder/catalog.h"

#include <absl/strings/match.h>

#include "common/base/text.h"
#include "jobmanager/planner/binder/names.h"

namespace weir::planner {
namespace {

const sql::Name& Unqualified(const sql::Path& path) {
  const size_t qualifiers = CountQualifiers(path);
  if (qualifiers + 1 < path.size()) {
    const sql::Name& unknown = path[qualifiers];
    throw InvalidAt(unknown.span,
                    "no catalog or database {}; tables are in default_catalog.default_database",
                    Quoted(unknown.text));
  }
  return path.back();
}

}  // namespace

size_t CountQualifiers(std::span<const sql::Name> path) {
  size_t count = 0;
  for (const char* qualifier : {kCatalogName, kDatabaseName}) {
    if (count + 1 < path.size() && absl::EqualsIgnoreCase(path[count].text, qualifier)) ++count;
  }
  return count;
}

bool Catalog::CanCreate(const sql::Path& path, bool temporary, bool if_not_exists) const {
  const sql::Name& name = Unqualified(path);
  const auto found = definitions_.find(name.text);
  if (found == definitions_.end() || !found->second.contains(temporary)) return true;
  if (if_not_exists) return false;
  throw InvalidAt(name.span, "a table or view {} exists already", Quoted(name.text));
}

void Catalog::Create(const sql::Path& path, bool temporary, Definition definition) {
  definitions_[path.back().text].emplace(temporary, std::move(definition));
}

void Catalog::Drop(const sql::Drop& drop) {
  if (drop.if_exists && Resolve(drop.name) == nullptr) return;
  const bool is_view = std::holds_alternative<sql::NamedQuery>(Get(drop.name));
  const auto entry = definitions_.find(*Resolve(drop.name));
  const bool is_temporary = entry->second.contains(true);
  if (is_view != drop.view || is_temporary != drop.temporary) {
    // As in Flink, IF EXISTS does not excuse a temporary one that stands in the way.
    if (drop.if_exists && (drop.temporary || !is_temporary)) return;
    throw InvalidAt(SpanOf(drop.name), "{} is a {}{}; use DROP {}{}", Quoted(entry->first),
                    is_temporary ? "temporary " : "", is_view ? "view" : "table",
                    is_temporary ? "TEMPORARY " : "", is_view ? "VIEW" : "TABLE");
  }
  entry->second.erase(is_temporary);
  if (entry->second.empty()) definitions_.erase(entry);
}

const Definition& Catalog::Get(const sql::Path& path,
                               std::span<const std::string> other_names) const {
  if (const std::string* name = Resolve(path)) return definitions_.at(*name).rbegin()->second;
  std::vector<std::string> names(other_names.begin(), other_names.end());
  for (const auto& [name, layers] : definitions_) names.push_back(name);
  throw InvalidAt(SpanOf(path), "no table or view {}{}", Quoted(path.back().text),
                  DidYouMean(path.back().text, names));
}

std::vector<std::string> Catalog::List(bool views_only) const {
  std::vector<std::string> names;
  for (const auto& [name, layers] : definitions_) {
    if (!views_only || std::holds_alternative<sql::NamedQuery>(layers.rbegin()->second)) {
      names.push_back(name);
    }
  }
  return names;
}

const std::string* Catalog::Resolve(const sql::Path& path) const {
  const sql::Name& name = Unqualified(path);
  if (const auto exact = definitions_.find(name.text); exact != definitions_.end()) {
    return &exact->first;
  }
  NameIndex similar;
  for (const auto& [declared, layers] : definitions_) {
    if (absl::EqualsIgnoreCase(declared, name.text)) similar.Add(declared);
  }
  const std::optional<uint32_t> found = similar.Find(name);
  return found ? &definitions_.find(similar.names()[*found])->first : nullptr;
}

}  // namespace weir::planner
