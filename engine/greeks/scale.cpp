#include "engine/greeks/scale.hpp"

#include <algorithm>
#include <cmath>

#include "engine/job/settings.hpp"

namespace ulam {

GreekScale::GreekScale(double price, double payment, double years)
    : size(std::max(std::abs(price), Tolerance::spot_share * payment)), horizon(years) {}

double GreekScale::natural(std::string_view name, double spot) const {
    constexpr double vol = 0.2;
    constexpr double normal_vol = 0.01;
    if (horizon <= 0) return 0;
    const double width = vol * spot * std::sqrt(horizon);
    if (name == "delta") return size / width;
    if (name == "gamma") return size / (width * width);
    if (name == "vega") return size / vol;
    if (name == "normal_vega") return size / normal_vol;
    if (name == "relative_vega") return size;
    if (name == "rho") return size * horizon;
    return name == "theta" ? size / horizon : 0;
}

double GreekScale::of(std::string_view name, double spot, double greek) const {
    return std::max(std::abs(greek), natural(name, spot) / 4);
}

}  // namespace ulam
