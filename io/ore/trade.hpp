#pragma once

#include "io/ore/assets.hpp"

namespace ulam::io::ore {

struct Translation {
    /// One, unless it is priced in parts or has a premium to come. Each one's `id` is what is to
    /// follow the id of ORE's trade, such as `/premium`.
    std::vector<Trade> trades;
    std::vector<std::string> warnings;
};

/// Reads what one `Trade` of ORE's pays, and leaves its `Envelope` alone. Throws `FieldError`.
Translation translate_trade(Elements& trade, Subjects& subjects);

}  // namespace ulam::io::ore
