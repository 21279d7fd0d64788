#include "tools/bench/workloads.hpp"

namespace ulam::bench {

Batch make_batch(Workload workload, std::size_t trades, bool distinct_underlyings) {
    const bool is_asian = workload == Workload::asian;
    const Model model =
        is_asian ? Model(BlackScholes{0.2}) : Model(Heston{0.04, 1.5, 0.04, 0.5, -0.7});
    const Schedule daily = EvenlySpaced{252};
    Batch batch{is_asian ? "asian" : "heston-barrier", {}, {.rate = 0.05}};
    for (std::size_t i = 0; i < trades; ++i) {
        if (i == 0 || distinct_underlyings) {
            batch.market.underlyings.push_back(
                {.name = "S" + std::to_string(i), .spot = 100, .model = model});
        }
        const std::string& name = batch.market.underlyings.back().name;
        const double strike = 100 + 0.01 * static_cast<double>(i % 1000);
        const Terms terms =
            is_asian ? Terms(Asian{name, OptionType::call, strike, 1.0, Average::arithmetic, daily})
                     : Terms(Barrier{name, OptionType::call, strike, 1.0, 130, BarrierType::up_out,
                                     daily});
        batch.trades.push_back({std::to_string(i), terms});
    }
    return batch;
}

}  // namespace ulam::bench
