#pragma once

#include "io/parse.hpp"
#include "io/record.hpp"
#include "models/trade.hpp"

namespace ulam::io {

/// The product that the record's `type` names, with no field filled. Throws `FieldError`.
void read_type(Record& record, Trade& trade);

/// Fills the rest of `trade`, and checks it. Throws `FieldError`.
void read_fields(Record& record, Notation notation, Trade& trade);

}  // namespace ulam::io
