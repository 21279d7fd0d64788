#pragma once

#include <functional>
#include <vector>

#include "models/fields.hpp"
#include "models/time.hpp"

namespace ulam {

/// Implied volatilities: a row for each time, and in it one for each strike.
struct Surface {
    std::vector<Time> times;
    std::vector<double> strikes;
    std::vector<std::vector<double>> vols;

    static constexpr auto fields =
        std::tuple{required("times", &Surface::times), required("strikes", &Surface::strikes),
                   required("vols", &Surface::vols)};
};

/// All that can be checked without forwards. Throws `FieldError`.
void check(const Surface& surface, const Timeline& timeline);

/// Total variance near the strike `spot`, for choices that need only its size.
double rough_variance(const Surface& surface, const Timeline& timeline, double spot, double years);

/// A surface in years, with the forward for each of its times.
struct QuotedSurface {
    QuotedSurface(const Surface& surface, const Timeline& timeline,
                  const std::function<double(double years)>& forward);

    /// Equal for equal ones.
    [[nodiscard]] std::vector<double> key() const;

    std::vector<double> times;
    std::vector<double> forwards;
    std::vector<double> strikes;
    /// By time, then strike.
    std::vector<double> vols;
};

/// The one volatility that a trade takes from a surface.
struct SurfaceReading {
    QuotedSurface surface;
    double log_moneyness;
    double years;
    /// Without one, it is read at the forward.
    bool has_strike;

    /// Throws `FieldError`.
    [[nodiscard]] double vol() const;
};

/// A surface as total variance w(k, t), where k = log(strike / forward).
///
/// Each smile is a natural cubic spline in k. Beyond its strikes, its excess over the smile before
/// levels off and stays positive, so that the wings have no calendar arbitrage. Between times w is
/// linear; before the first and after the last, volatility is flat.
class Smiles {
public:
    /// w and its first two derivatives in k.
    struct Point {
        double value = 0;
        double slope = 0;
        double bend = 0;
    };

    /// `share` of the way from one time to the next.
    static Point between(const Point& from, const Point& to, double share);

    explicit Smiles(const QuotedSurface& surface);

    /// Throws `FieldError` if there is one among the strikes that matter.
    void refuse_calendar_arbitrage() const;

    [[nodiscard]] const std::vector<double>& times() const { return times_; }
    /// A point for each time.
    [[nodiscard]] std::vector<Point> at(double k) const;
    [[nodiscard]] double total_variance(double k, double years) const;
    /// k is within that smile's strikes, and within three deviations of the forward.
    [[nodiscard]] bool matters(std::size_t smile, double k) const;
    [[nodiscard]] double strike(std::size_t smile, double k) const;

private:
    struct Smile {
        double forward;
        std::vector<double> k;
        std::vector<double> w;
        std::vector<double> bends = {};
        /// Its excess over the smile before, at its lowest strike and at its highest.
        Point low_excess = {};
        Point high_excess = {};

        void fit_spline();
        [[nodiscard]] Point spline(double at) const;
        [[nodiscard]] Point point(double at, const Point& before) const;
    };

    std::vector<double> times_;
    std::vector<Smile> smiles_;
};

/// Dupire's local variance is ∂w/∂t over this, which is negative where the density is.
/// From J. Gatheral, "The Volatility Surface" (2006), equation 1.10.
inline double density_factor(double k, const Smiles::Point& w) {
    const double lean = 1 - k * w.slope / (2 * w.value);
    return lean * lean - w.slope * w.slope / 4 * (1 / w.value + 0.25) + w.bend / 2;
}

}  // namespace ulam
