#include "cpu_ref/local_volatility.hpp"

#include <ql/math/interpolations/cubicinterpolation.hpp>

#include <algorithm>
#include <cmath>

namespace ulam::cpu_ref {

struct LocalVolatility::Smile {
    std::vector<double> k;
    std::vector<double> w;
    /// It points into the two above.
    QuantLib::Interpolation spline;
};

/// Total variance and its derivatives.
struct LocalVolatility::Point {
    double k = 0;
    bool quoted = false;
    double w = 0;
    double by_time = 0;
    double slope = 0;
    double bend = 0;
};

LocalVolatility::LocalVolatility(const Surface& surface, std::vector<double> times,
                                 const std::function<double(double)>& forward, Unquoted unquoted)
    : times_(std::move(times)), smiles_(times_.size()), unquoted_(unquoted) {
    QL_REQUIRE(surface.strikes.size() > 1, "a surface of one strike says nothing of the others");
    for (std::size_t row = 0; row < times_.size(); ++row) {
        Smile& smile = smiles_[row];
        const double level = forward(times_[row]);
        QL_REQUIRE(level > 0, "dividends leave no forward for the surface");
        for (std::size_t column = 0; column < surface.strikes.size(); ++column) {
            smile.k.push_back(std::log(surface.strikes[column] / level));
            smile.w.push_back(times_[row] * std::pow(surface.vols.at(row).at(column), 2));
        }
        smile.spline =
            QuantLib::CubicNaturalSpline(smile.k.begin(), smile.k.end(), smile.w.begin());
    }
}

LocalVolatility::~LocalVolatility() = default;

LocalVolatility::Point LocalVolatility::point(double time, double k) const {
    const std::size_t next =
        std::lower_bound(times_.begin(), times_.end() - 1, time) - times_.begin();
    const bool too_late = time > times_.back() + same_time;
    const bool between = next > 0 && !too_late;
    const Smile& later = smiles_[next];
    const Smile& earlier = smiles_[between ? next - 1 : next];

    Point result;
    result.k = std::min(
        {std::max({k, later.k.front(), earlier.k.front()}), later.k.back(), earlier.k.back()});
    result.quoted = result.k == k && !too_late;
    const auto add = [&](const Smile& smile, double weight, double weight_by_time) {
        const double w = smile.spline(result.k, true);
        result.w += weight * w;
        result.by_time += weight_by_time * w;
        result.slope += weight * smile.spline.derivative(result.k, true);
        result.bend += weight * smile.spline.secondDerivative(result.k, true);
    };
    const double start = between ? times_[next - 1] : 0;
    const double length = times_[next] - start;
    add(later, (time - start) / length, 1 / length);
    if (between) add(earlier, (times_[next] - time) / length, -1 / length);
    return result;
}

std::optional<double> LocalVolatility::implied_variance(double time, double k) const {
    const Point here = point(time, k);
    if (!here.quoted || here.w < 0) return std::nullopt;
    return here.w;
}

double LocalVolatility::forward_variance(double time) const {
    return std::max(point(time, 0).w, 0.0);
}

/// J. Gatheral's form of Dupire's formula, as in QuantLib's `LocalVolSurface`. That class takes
/// its derivatives by differences, at forwards that know no dividends.
double LocalVolatility::operator()(double time, double k) const {
    const Point at = point(time, k);
    const double w = std::max(at.w, 1e-8 * time);
    const double density = std::pow(1 - at.k * at.slope / (2 * w), 2) -
                           at.slope * at.slope / 4 * (1 / w + 0.25) + at.bend / 2;
    const double local = std::sqrt(std::max(at.by_time, 0.0) / std::max(density, 1e-12));
    const double implied = std::sqrt(w / time);
    const double held = std::clamp(local, implied / 10, 5 * implied);
    if (unquoted_ == Unquoted::held) return held;
    if (held != local) return implied;
    return at.quoted ? local : 1.25 * local;
}

}  // namespace ulam::cpu_ref
