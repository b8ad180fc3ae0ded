// The statements that answer at once with rows about the session.
#pragma once

#include "common/base/settings.h"
#include "common/data/batch.h"
#include "jobmanager/planner/binder/catalog.h"
#include "jobmanager/sql/ast.h"

namespace weir {

struct Listing {
  Schema columns;
  Batch rows;
};

// SET without a key.
Listing List(const Settings& settings);

// SHOW and DESCRIBE, with Flink's columns.
Listing List(const sql::Show& show, const planner::Catalog& catalog);

}  // namespace weir
