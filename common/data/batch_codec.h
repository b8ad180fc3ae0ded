#pragma once

#include <string>

#include "common/data/batch.h"

namespace weir {

// A batch on the wire. Both ends know the schema, and nothing stores this form.
std::string EncodeBatch(const Batch& batch);

// Long strings keep pointing into `bytes`. Throws if they are not a batch of this schema.
Batch DecodeBatch(std::string bytes, const Schema& schema);

}  // namespace weir
