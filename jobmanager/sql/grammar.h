// The rules of the grammar that its files share. Each takes what it has parsed from `tokens`.
#pragma once

#include "jobmanager/sql/ast.h"
#include "jobmanager/sql/tokens.h"

namespace weir::sql {

Type ParseType(Tokens& tokens);

// What follows INTERVAL in a type, such as DAY(3) TO SECOND.
Type ParseIntervalType(Tokens& tokens);

// Null, with nothing taken, unless a literal comes next.
ExpressionPtr AcceptLiteral(Tokens& tokens);

ExpressionPtr ParseExpression(Tokens& tokens);

// Whether a query comes next, perhaps within parentheses.
bool SeesQuery(Tokens& tokens);
QueryPtr ParseQuery(Tokens& tokens);

}  // namespace weir::sql
