// Declaring tables, and writing to them.
#pragma once

#include <filesystem>

#include "jobmanager/planner/binder/catalog.h"
#include "jobmanager/planner/binder/plan_builder.h"

namespace weir::planner {

// As in Flink, the options are not checked until the table is used. `query` is that of CREATE TABLE
// AS, or else null.
TableDefinition DefineTable(const sql::CreateTable& create, const NodePtr& query,
                            const std::filesystem::path& working_directory, PlanBuilder& builder);

// Converts the columns of `rows` for `target`. `columns` are those that the INSERT lists, if any.
NodePtr BindInsert(const TablePtr& table, const sql::Span& target,
                   const std::vector<sql::Name>& columns, const NodePtr& rows,
                   PlanBuilder& builder);

// Throws if two columns of a view share a name.
void CheckViewColumns(const sql::NamedQuery& view, const Schema& columns);

}  // namespace weir::planner
