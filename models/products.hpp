#pragma once

#include <variant>

#include "models/products/american.hpp"
#include "models/products/asian.hpp"
#include "models/products/autocallable.hpp"
#include "models/products/barrier.hpp"
#include "models/products/basket.hpp"
#include "models/products/bermudan.hpp"
#include "models/products/cliquet.hpp"
#include "models/products/digital.hpp"
#include "models/products/double_barrier.hpp"
#include "models/products/european.hpp"
#include "models/products/forward.hpp"
#include "models/products/forward_start.hpp"
#include "models/products/lookback.hpp"
#include "models/products/rainbow.hpp"
#include "models/products/script.hpp"
#include "models/products/settled.hpp"
#include "models/products/spread.hpp"
#include "models/products/stock.hpp"
#include "models/products/touch.hpp"
#include "models/products/variance_swap.hpp"

namespace ulam {

/// Every product. Each has a `name`, a `fields` table, and functions `check` and `record`.
/// One whose past matters has an `age` too, which models/dates/history.hpp describes.
using Terms = std::variant<Stock, Forward, European, Digital, Asian, Barrier, Basket, BestOf,
                           WorstOf, Spread, Touch, DoubleBarrier, Lookback, ForwardStart, Cliquet,
                           Autocallable, VarianceSwap, American, Bermudan, Script, Settled>;

}  // namespace ulam
