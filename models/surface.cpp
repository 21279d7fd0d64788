#include "models/surface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/term_structure.hpp"

namespace ulam {
namespace {

using Point = Smiles::Point;

Point operator-(const Point& a, const Point& b) {
    return {a.value - b.value, a.slope - b.slope, a.bend - b.bend};
}

/// Goes on from `edge` with its slope, and levels off: within a unit of k if it rises outwards, or
/// at half its value if it falls.
Point wing(const Point& edge, double distance) {
    const bool falls = edge.slope * distance < 0;
    const double reach = falls ? std::clamp(edge.value / 2 / std::abs(edge.slope), 1e-3, 1.0) : 1;
    const double level = std::tanh(distance / reach);
    const double slope = edge.slope * (1 - level * level);
    return {edge.value + edge.slope * reach * level, slope, -2 * slope * level / reach};
}

}  // namespace

void check(const Surface& surface, const Timeline& timeline) {
    constexpr std::size_t most = 2000;
    const auto refuse = [](const std::string& cause) { throw FieldError("surface", cause); };
    const auto& [times, strikes, vols] = surface;
    if (times.empty() || strikes.empty() || times.size() > most || strikes.size() > most) {
        refuse(fmt::format("must have from 1 to {} times, and as many strikes", most));
    }
    double before = 0;
    for (const Time& time : times) {
        const double years = timeline.years(time, "surface");
        if (years <= before + same_time) refuse("its times must be after today and increasing");
        before = years;
    }
    before = 0;
    for (const double strike : strikes) {
        if (!(strike > before * (1 + 1e-9) && std::isfinite(strike))) {
            refuse(fmt::format("its strikes must be positive and increasing, but has {}", strike));
        }
        before = strike;
    }
    if (vols.size() != times.size()) {
        refuse(fmt::format("has {} rows of vols for {} times", vols.size(), times.size()));
    }
    for (std::size_t row = 0; row < vols.size(); ++row) {
        if (vols[row].size() != strikes.size()) {
            refuse(fmt::format("row {} has {} vols for {} strikes", row + 1, vols[row].size(),
                               strikes.size()));
        }
        for (std::size_t column = 0; column < strikes.size(); ++column) {
            const double vol = vols[row][column];
            if (vol > 0 && vol <= limits::vol) continue;
            refuse(
                fmt::format("row {}, strike {} has a vol of {}, which must be above 0 and at "
                            "most {} (for 20% write 0.2)",
                            row + 1, strikes[column], vol, limits::vol));
        }
    }
}

double rough_variance(const Surface& surface, const Timeline& timeline, double spot, double years) {
    const auto& strikes = surface.strikes;
    const auto column =
        std::lower_bound(strikes.begin(), strikes.end() - 1, spot) - strikes.begin();
    ir::Curve curve{ir::Curve::Kind::variance, {}};
    for (std::size_t row = 0; row < surface.times.size(); ++row) {
        curve.nodes.push_back(
            {timeline.years(surface.times[row], "surface"), surface.vols[row][column]});
    }
    return curve.at(years);
}

void Smiles::Smile::fit_spline() {
    const std::size_t count = k.size();
    bends.assign(count, 0);
    std::vector<double> upper(count);
    for (std::size_t i = 1; i + 1 < count; ++i) {
        const double left = k[i] - k[i - 1];
        const double right = k[i + 1] - k[i];
        const double turn = (w[i + 1] - w[i]) / right - (w[i] - w[i - 1]) / left;
        const double pivot = 2 * (left + right) - left * upper[i - 1];
        upper[i] = right / pivot;
        bends[i] = (6 * turn - left * bends[i - 1]) / pivot;
    }
    for (std::size_t i = count - 1; i-- > 0;) bends[i] -= upper[i] * bends[i + 1];
}

Point Smiles::Smile::spline(double at) const {
    if (k.size() == 1) return {w.front()};
    const auto i = std::upper_bound(k.begin() + 1, k.end() - 1, at) - k.begin();
    const double width = k[i] - k[i - 1];
    const double b = (at - k[i - 1]) / width;
    const double a = 1 - b;
    const double sag = a * (a * a - 1) * bends[i - 1] + b * (b * b - 1) * bends[i];
    const double tilt = (3 * b * b - 1) * bends[i] - (3 * a * a - 1) * bends[i - 1];
    return {a * w[i - 1] + b * w[i] + sag * width * width / 6,
            (w[i] - w[i - 1]) / width + tilt * width / 6, a * bends[i - 1] + b * bends[i]};
}

Point Smiles::Smile::point(double at, const Point& before) const {
    if (at >= k.front() && at <= k.back()) return spline(at);
    const Point excess =
        at < k.front() ? wing(low_excess, at - k.front()) : wing(high_excess, at - k.back());
    return {before.value + excess.value, before.slope + excess.slope, before.bend + excess.bend};
}

QuotedSurface::QuotedSurface(const Surface& surface, const Timeline& timeline,
                             const std::function<double(double)>& forward)
    : strikes(surface.strikes) {
    for (std::size_t row = 0; row < surface.times.size(); ++row) {
        times.push_back(timeline.years(surface.times[row], "surface"));
        forwards.push_back(forward(times.back()));
        require(forwards.back() > 0, "surface", "has times by which dividends leave no forward");
        vols.insert(vols.end(), surface.vols[row].begin(), surface.vols[row].end());
    }
}

std::vector<double> QuotedSurface::key() const {
    std::vector<double> numbers = {static_cast<double>(times.size())};
    for (const auto* part : {&times, &forwards, &strikes, &vols}) {
        numbers.insert(numbers.end(), part->begin(), part->end());
    }
    return numbers;
}

double SurfaceReading::vol() const {
    const Smiles smiles(surface);
    smiles.refuse_calendar_arbitrage();
    const double variance = smiles.total_variance(log_moneyness, years);
    require(variance >= 0, "surface", "gives a negative variance at this trade's strike");
    return std::sqrt(variance / years);
}

Point Smiles::between(const Point& from, const Point& to, double share) {
    return {std::lerp(from.value, to.value, share), std::lerp(from.slope, to.slope, share),
            std::lerp(from.bend, to.bend, share)};
}

Smiles::Smiles(const QuotedSurface& surface) {
    auto vol = surface.vols.begin();
    for (std::size_t row = 0; row < surface.times.size(); ++row) {
        const double years = surface.times[row];
        Smile smile{surface.forwards[row], {}, {}};
        for (const double strike : surface.strikes) {
            smile.k.push_back(std::log(strike / smile.forward));
            smile.w.push_back(years * std::pow(*vol++, 2));
        }
        smile.fit_spline();
        const auto excess = [&](double k) {
            return smile.spline(k) - (row == 0 ? Point{} : at(k).back());
        };
        smile.low_excess = excess(smile.k.front());
        smile.high_excess = excess(smile.k.back());
        times_.push_back(years);
        smiles_.push_back(std::move(smile));
    }
}

void Smiles::refuse_calendar_arbitrage() const {
    // Quotes rounded to a tenth of a point can fall by about this much.
    constexpr double rounding = 0.01;
    for (std::size_t i = 1; i < smiles_.size(); ++i) {
        const Smile& later = smiles_[i];
        for (std::size_t node = 0; node < later.k.size(); ++node) {
            const double k = later.k[node];
            if (!matters(i - 1, k)) continue;
            const double earlier = smiles_[i - 1].spline(k).value;
            if (later.w[node] >= earlier * (1 - rounding)) continue;
            throw FieldError("surface",
                             fmt::format("total variance falls from {:.4g} to {:.4g} at time {:g}, "
                                         "strike {:g}, which is a calendar arbitrage",
                                         earlier, later.w[node], times_[i], strike(i, k)));
        }
    }
}

std::vector<Point> Smiles::at(double k) const {
    std::vector<Point> points;
    points.reserve(smiles_.size());
    for (const Smile& smile : smiles_) {
        points.push_back(smile.point(k, points.empty() ? Point{} : points.back()));
    }
    return points;
}

double Smiles::total_variance(double k, double years) const {
    const std::vector<Point> points = at(k);
    const auto i = std::lower_bound(times_.begin(), times_.end() - 1, years) - times_.begin();
    if (i == 0 || years >= times_[i]) return points[i].value * years / times_[i];
    const double weight = (years - times_[i - 1]) / (times_[i] - times_[i - 1]);
    return std::lerp(points[i - 1].value, points[i].value, weight);
}

bool Smiles::matters(std::size_t smile, double k) const {
    const Smile& one = smiles_[smile];
    return k >= one.k.front() && k <= one.k.back() && k * k <= 9 * one.spline(k).value;
}

double Smiles::strike(std::size_t smile, double k) const {
    return smiles_[smile].forward * std::exp(k);
}

}  // namespace ulam
