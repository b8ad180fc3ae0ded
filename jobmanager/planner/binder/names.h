#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/type.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

// Finds names as SQL does: exactly first, then in any letter case where that is unambiguous.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(std::span<const Field> fields);

  // Names are numbered in the order in which they are added. They may repeat.
  void Add(std::string name);

  bool HasExactly(const std::string& name) const;
  // Throws if several match.
  std::optional<uint32_t> Find(const sql::Name& name) const;
  // Throws "no <kind> 'x' in <owner>", with the nearest name, if none matches.
  uint32_t Get(const sql::Name& name, std::string_view kind, std::string_view owner) const;

  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::multimap<std::string, uint32_t> by_lower_case_;
};

sql::Span SpanOf(const sql::Path& path);

// As Flink does, renames a second `id` to `id0`, and a third to `id1`.
std::vector<std::string> UniqueNames(const Schema& schema);

}  // namespace weir::planner
