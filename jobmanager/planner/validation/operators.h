// Checks one node of a physical plan against its inputs. Everything throws where the plan is at
// fault.
#pragma once

#include <cstdint>
#include <span>

#include "common/base/error.h"
#include "common/data/type.h"
#include "proto/plan.pb.h"

namespace weir::validation {

using Indexes = google::protobuf::RepeatedField<uint32_t>;

struct Stream {
  Schema schema;
  bool updates = false;
};

// What a node puts out, going by its operator and inputs. Requires as many inputs as it takes.
Stream Derive(const proto::Node& node, std::span<const Stream> inputs);

// Null unless the node is a stage of an aggregation.
const proto::Aggregation* AggregationOf(const proto::Node& node);
bool ReadsPartials(const proto::Node& node);
bool GivesPartials(const proto::Node& node);
// Requires that the one gives partials and the other reads them.
void CheckStages(const proto::Node& producer, const proto::Node& consumer);

bool HasState(const proto::Node& node);
bool FindsLateRows(const proto::Node& node);

// What the files of this folder share.
Stream DeriveAggregation(const proto::Node& node, const Stream& input);
Stream DeriveWindowAssign(const proto::Node& node, const Stream& input);
Stream DeriveWindowRank(const proto::Node& node, const Stream& input);
Stream DeriveWindowJoin(const proto::Node& node, const Stream& left, const Stream& right);

void Require(bool condition, const char* complaint);
void RequireSameValues(const Schema& declared, const Schema& actual, const char* what);
void RequireEventTime(const Type& type);
void RequireDuration(int64_t milliseconds, const char* what);
void RequireHashedOn(const proto::Input& input, const Indexes& keys);
const Field& ColumnAt(const Schema& schema, uint32_t index);
Schema ColumnsAt(const Schema& schema, const Indexes& indexes);
void AppendWindowColumns(const proto::Window& window, const Type& time, Schema& output);

}  // namespace weir::validation
