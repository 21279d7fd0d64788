#include "engine/calibration/svi.hpp"

#include <algorithm>
#include <array>

#include "engine/calibration/minpack.hpp"

namespace ulam::calibration {
namespace {

/// Near a density of zero, local volatility has no bound.
constexpr double least_density_factor = 0.05;
/// Variance grows at no less than this share of its mean rate so far.
constexpr double least_variance_growth = 0.05;

/// Without arbitrage, d1 and d2 fall with the strike (Fukasawa, 2012). A wing that nearly stops
/// them can have a density itself, and leave none on the way to the next smile.
constexpr double least_fall = 0.15;

/// As a share of their fall under a flat smile.
double fall_of_d(double k, const Smiles::Point& w) {
    return 1 - k * w.slope / (2 * w.value) - std::abs(w.slope) / 4;
}

/// One slice's fit. Its numbers are in units of the variance at the money: the logarithms of the
/// least variance and of the two wings' slopes, the centre, and the logarithm of the width.
class SmileFit {
public:
    SmileFit(const Slice& slice, double lowest, double highest)
        : slice_(slice), unit_(std::sqrt(slice.variance_at_the_money())) {
        constexpr int count = 120;
        const double from = std::asinh(lowest / unit_);
        const double to = std::asinh(highest / unit_);
        for (int i = 0; i <= count; ++i)
            checked_.push_back(unit_ * std::sinh(std::lerp(from, to, 1.0 * i / count)));
    }

    [[nodiscard]] Svi smile() const { return smile_at(point_.data()); }

    /// Also from the shape of `neighbour`, which then guides what the quotes leave open.
    void fit_alone(const SmileFit* neighbour) {
        std::vector<std::vector<double>> starts = {{-0.4, -0.2, -1.5, 0.5, -0.5},
                                                   {-0.05, -1, -1, 0, 0}};
        if (neighbour) starts.push_back(neighbour->point_);
        guide_ = starts.back();
        double best = HUGE_VAL;
        for (std::vector<double>& start : starts) {
            const double misfit = improve(start, nullptr, nullptr, 10);
            if (misfit < best) std::tie(best, point_) = std::pair(misfit, start);
        }
    }

    /// `firmness` weighs arbitrage against the quotes.
    void fit_between(const SmileFit* earlier, const SmileFit* later, double firmness) {
        improve(point_, earlier, later, firmness);
    }

    /// Whatever the penalties have left.
    void lift_above(const SmileFit& earlier) {
        double lift = 0;
        for (const double k : checked_)
            lift = std::max(lift, earlier.smile().at(k).value * (1 + room_after(earlier) / 4) -
                                      smile().at(k).value);
        point_[0] = std::log(std::exp(point_[0]) + lift / (unit_ * unit_));
    }

private:
    [[nodiscard]] Svi smile_at(const double* at) const {
        const double left = unit_ * std::exp(at[1]);
        const double right = unit_ * std::exp(at[2]);
        // A sharper turn would be a spike in the density.
        const double width = unit_ * (0.25 + std::exp(at[4]));
        return {unit_ * unit_ * std::exp(at[0]) - width * std::sqrt(left * right),
                (right - left) / 2, (right + left) / 2, unit_ * at[3], width};
    }

    [[nodiscard]] double room_after(const SmileFit& earlier) const {
        return least_variance_growth * (slice_.years / earlier.slice_.years - 1);
    }

    /// A miss counts a little inside the spread, and much more from near its edge.
    void add_misses(const Svi& svi, std::vector<double>& out) const {
        for (const VolQuote& quote : slice_.smile) {
            const double miss = std::sqrt(svi.at(quote.k).value / slice_.years) - quote.mid;
            const double room = miss > 0 ? quote.ask - quote.mid : quote.mid - quote.bid;
            const double spreads = miss / std::max(room, 1e-3 * quote.mid);
            const double beyond = std::copysign(std::max(std::abs(spreads) - 0.7, 0.0), spreads);
            // Five numbers cannot follow the far wings as well.
            const double weight = std::clamp(quote.delta / judged_delta, 0.1, 1.0);
            out.push_back(weight * robust(0.5 * spreads + 2 * beyond, 3));
        }
    }

    double improve(std::vector<double>& point, const SmileFit* earlier, const SmileFit* later,
                   double firmness) const {
        std::vector<std::array<double, 2>> bounds;
        bounds.reserve(checked_.size());
        for (const double k : checked_) {
            bounds.push_back(
                {earlier ? earlier->smile().at(k).value * (1 + room_after(*earlier)) : 0,
                 later ? later->smile().at(k).value / (1 + later->room_after(*this)) : HUGE_VAL});
        }
        const auto residuals = [&](const double* at, std::vector<double>& out) {
            const Svi svi = smile_at(at);
            add_misses(svi, out);
            for (std::size_t i = 0; i < guide_.size(); ++i)
                out.push_back(0.1 * (at[i] - guide_[i]));
            for (std::size_t i = 0; i < checked_.size(); ++i) {
                const Smiles::Point w = svi.at(checked_[i]);
                out.push_back(firmness * (std::max(bounds[i][0] / w.value - 1, 0.0) +
                                          std::max(w.value / bounds[i][1] - 1, 0.0)));
                out.push_back(firmness *
                              std::max(least_density_factor - density_factor(checked_[i], w), 0.0));
                out.push_back(firmness * std::max(least_fall - fall_of_d(checked_[i], w), 0.0));
            }
        };
        return minimise_squares(residuals, point, 1e-6, 150);
    }

    const Slice& slice_;
    double unit_;
    /// Where arbitrage is looked for.
    std::vector<double> checked_;
    std::vector<double> point_;
    std::vector<double> guide_;
};

}  // namespace

Smiles::Point Svi::at(double k) const {
    const double offset = k - centre;
    const double root = std::sqrt(offset * offset + width * width);
    return {floor + tilt * offset + bend * root, tilt + bend * offset / root,
            bend * width * width / (root * root * root)};
}

std::vector<Svi> fit_svi(std::span<const Slice> slices, double lowest, double highest) {
    std::vector<SmileFit> fits;
    fits.reserve(slices.size());
    for (const Slice& slice : slices) fits.emplace_back(slice, lowest, highest);
    const auto fit_at = [&](std::size_t i) { return i < fits.size() ? &fits[i] : nullptr; };
    for (std::size_t i = 0; i < fits.size(); ++i) fits[i].fit_alone(fit_at(i - 1));
    // The penalties firm up slowly, so that of two smiles that cross, the less certain gives way.
    for (const double firmness : {0.3, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0}) {
        for (std::size_t i = fits.size(); i-- > 0;)
            fits[i].fit_between(fit_at(i - 1), fit_at(i + 1), firmness);
        for (std::size_t i = 0; i < fits.size(); ++i)
            fits[i].fit_between(fit_at(i - 1), fit_at(i + 1), firmness);
    }
    std::vector<Svi> smiles;
    for (std::size_t i = 0; i < fits.size(); ++i) {
        for (const double firmness : {1e3, 1e4})
            fits[i].fit_between(fit_at(i - 1), nullptr, firmness);
        if (i > 0) fits[i].lift_above(fits[i - 1]);
        smiles.push_back(fits[i].smile());
    }
    return smiles;
}

}  // namespace ulam::calibration
