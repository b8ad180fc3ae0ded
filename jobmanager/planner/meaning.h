// Says what a node puts out in terms of source tables, free of aliases and views. Savepoints hold
// these texts and their digests: a change to how they are spelled orphans existing state.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

using Texts = std::vector<std::string>;

struct Meaning {
  std::string rows;
  Texts columns;
  // Filters on append-only streams. State stays right when they are edited: it holds the old rows
  // by the old filter, as the user expects.
  std::string filters;
  std::string description;  // Of a node with state, for people.
};

using Meanings = std::unordered_map<const Node*, Meaning>;

// `nodes` come after their inputs. `zone` is the one in which windows over instants are cut.
Meanings MeaningsOf(const std::vector<NodePtr>& nodes, const std::string& zone);

std::string Digest(const std::string& text);
// "NAME(a, b)". A long one becomes its digest, so views that use a column twice cannot blow it up.
std::string Term(const std::string& name, const Texts& arguments);
std::string UnorderedTerm(const std::string& name, Texts arguments);
std::string Enclosed(const std::string& text, const std::string& quote);

}  // namespace weir::planner
