#pragma once

#include <string>

#include "jobmanager/session/session.h"

namespace weir::testing {

// Runs a script, and returns what its last statement gives.
inline proto::StatementResult LastResult(Session& session, const std::string& name,
                                         const std::string& script) {
  session.Load(name, script);
  proto::StatementResult last;
  while (auto result = session.Next()) last = *std::move(result);
  return last;
}

// The plan of the last statement.
inline proto::Plan PlanOf(const std::string& script) {
  Session session({}, "/jobs");
  const proto::StatementResult result = LastResult(session, "job.sql", script);
  return result.has_query() ? result.query() : result.insert();
}

}  // namespace weir::testing
