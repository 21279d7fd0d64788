#include "cpu_ref/random_rates.hpp"

#include <ql/math/matrixutilities/symmetricschurdecomposition.hpp>

#include <numeric>
#include <stdexcept>

#include "models/ir/cholesky.hpp"
#include "models/market/trade_rates.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::cpu_ref {
namespace {

/// The spots' own volatilities are flat between so many times, and bridges as short.
constexpr std::size_t even_times = 64;
constexpr std::size_t most_dimensions = 320;

/// Normal variables that are integrals over the drivers' Brownian motions. Each is its integrand at
/// the nodes of a quadrature, on independent motions, so that a covariance is an inner product.
class Integrals {
public:
    using Integrand = std::vector<double>;

    Integrals(const QuantLibMarket& market, std::vector<double> times)
        : rates_(*market.own().rates) {
        for (const TradeRates::ShortRate& rate : rates_.short_rates)
            short_rates_.push_back({rate.today.mean_reversion, rate.today.vols});
        std::vector<double> matrix;
        for (const std::vector<double>& row : joint_correlation(market.own()))
            matrix.insert(matrix.end(), row.begin(), row.end());
        lower_.resize(matrix.size());
        ir::cholesky(matrix, lower_);
        const double expiry = times.back();
        for (std::size_t asset = 0; asset < market.assets(); ++asset)
            spots_.push_back({.vols = own_vols(market, asset, std::span(times).subspan(1))});
        for (const rates::ShortRate& rate : short_rates_) rate.append_steps(times);
        std::ranges::sort(times);
        rates::integrate(0, expiry, times, [&](double time, double weight) {
            nodes_.emplace_back(time, std::sqrt(weight));
        });
    }

    [[nodiscard]] Integrand zero() const { return Integrand(nodes_.size() * drivers()); }

    /// Adds `sign` times the integral until `time` of the short rate at `place`, unless that is −1.
    void add_rate(int place, double sign, double time, Integrand& sum) const {
        if (place < 0) return;
        const rates::ShortRate& rate = short_rates_[place];
        add(spots_.size() + place, time, sum,
            [&](double at) { return sign * rate.vol_at(at) * rate.loading(time - at); });
    }

    /// Adds the integral of an asset's own volatility.
    void add_shocks(std::size_t asset, double time, Integrand& sum) const {
        add(asset, time, sum, [&](double at) { return spots_[asset].vol_at(at); });
    }

    [[nodiscard]] double own_variance(std::size_t asset, double time) const {
        return spots_[asset].variance(time);
    }

private:
    [[nodiscard]] std::size_t drivers() const { return spots_.size() + short_rates_.size(); }

    template <class Function>
    void add(std::size_t driver, double until, Integrand& sum, const Function& integrand) const {
        for (std::size_t node = 0; node < nodes_.size(); ++node) {
            const auto [time, root_weight] = nodes_[node];
            const double value = time < until ? root_weight * integrand(time) : 0;
            for (std::size_t i = 0; i <= driver; ++i)
                sum[node * drivers() + i] += value * lower_[driver * drivers() + i];
        }
    }

    [[nodiscard]] std::vector<ir::Curve::Node> own_vols(const QuantLibMarket& market,
                                                        std::size_t asset,
                                                        std::span<const double> times) const {
        ir::Curve given = {ir::Curve::Kind::variance, {}};
        for (const double time : times)
            given.nodes.push_back({time, std::sqrt(market.variance(time, asset) / time)});
        if (!rates_.links[asset].is_implied) return rates::forward_vols(given);
        return rates::spot_under_rates(rates_, asset).own_vols(given, times);
    }

    const TradeRates& rates_;
    std::vector<rates::ShortRate> short_rates_;
    /// Without mean reversion, these stand for the spots' own shocks.
    std::vector<rates::ShortRate> spots_;
    std::vector<double> lower_;
    std::vector<std::pair<double, double>> nodes_;
};

double covariance(const Integrals::Integrand& one, const Integrals::Integrand& other) {
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

/// Principal components, so that Sobol's best dimensions go to those that matter most.
std::vector<double> root_of_covariances(std::span<const Integrals::Integrand> variables) {
    const std::size_t count = variables.size();
    QuantLib::Matrix matrix(count, count);
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j <= i; ++j)
            matrix[i][j] = matrix[j][i] = covariance(variables[i], variables[j]);
    }
    const QuantLib::SymmetricSchurDecomposition parts(matrix);
    std::vector<double> root;
    for (std::size_t i = 0; i < count * count; ++i) {
        root.push_back(parts.eigenvectors()[i / count][i % count] *
                       std::sqrt(std::max(parts.eigenvalues()[i % count], 0.0)));
    }
    return root;
}

}  // namespace

std::string obstacle_with_random_rates(const Terms& terms, const Market& market) {
    for (const Underlying& underlying : market.underlyings) {
        const bool pays_cash = forward_of(underlying, market).has_cash();
        if (!std::holds_alternative<BlackScholes>(underlying.model) || underlying.quanto ||
            pays_cash)
            return "under random rates, only black_scholes without a quanto or cash dividends has "
                   "one";
    }
    const bool is_on_paths = visit_payoff(
        []<class Product>(const Product& product) {
            if constexpr (requires { product.exercises.has_value(); }) return !product.exercises;
            if constexpr (requires { product.breached; }) return !product.breached;
            constexpr std::array others = {European::name, Digital::name, Forward::name,
                                           American::name, Bermudan::name};
            return std::ranges::count(others, Product::name) == 0;
        },
        terms);
    return is_on_paths ? "" : "none is set up for this trade under random rates";
}

NormalPaths::NormalPaths(const PathPayoff& payoff, const QuantLibMarket& market)
    : assets_(market.assets()) {
    const TradeRates& rates = *market.own().rates;
    const double expiry = market.years(market.own().dates.expiry.value());
    std::vector<double> fine = market.years(EvenlySpaced{even_times}, expiry);
    fine.insert(fine.end(), payoff.times.begin(), payoff.times.end());
    fine = market.time_grid(fine, expiry);
    std::vector<double> times = payoff.continuous ? fine : payoff.times;
    if (payoff.continuous && market.has_dividends(expiry))
        throw std::invalid_argument("under random rates, no bridge is set up for dividends");
    if (times.size() * (assets_ + (payoff.pays_early ? 1 : 0)) > most_dimensions)
        throw std::invalid_argument("too many dates to draw at once under random rates");
    for (const double time : payoff.times)
        rows_.push_back(std::ranges::lower_bound(times, time - one_instant) - times.begin());

    const Integrals integrals(market, fine);
    const auto log_deflator = [&](double time) {
        Integrals::Integrand sum = integrals.zero();
        integrals.add_rate(rates.numeraire, -1, time, sum);
        return sum;
    };
    std::vector<Integrals::Integrand> variables;
    for (const double time : times) {
        const Integrals::Integrand deflator = log_deflator(time);
        for (std::size_t asset = 0; asset < assets_; ++asset) {
            Integrals::Integrand& spot = variables.emplace_back(integrals.zero());
            integrals.add_shocks(asset, time, spot);
            integrals.add_rate(rates.links[asset].earned, 1, time, spot);
            integrals.add_rate(rates.links[asset].yielded, -1, time, spot);
            // A forward is the mean of the deflated spot, and a future that of the spot.
            const bool is_future = market.own().underlyings[asset].future;
            means_.push_back(std::log(market.forward(time, asset)) - covariance(spot, spot) / 2 -
                             (is_future ? 0 : covariance(spot, deflator)));
        }
    }
    first_deflator_ = variables.size();
    std::vector<double> paid = payoff.pays_early ? payoff.times : std::vector<double>();
    paid.push_back(expiry);
    for (const double time : paid) {
        const Integrals::Integrand& deflator = variables.emplace_back(log_deflator(time));
        means_.push_back(-covariance(deflator, deflator) / 2);
    }
    root_ = root_of_covariances(variables);
    for (std::size_t i = 1; payoff.continuous && i < times.size(); ++i) {
        Bridge& bridge = bridges_.emplace_back();
        bridge.start = times[i - 1];
        bridge.end = times[i];
        bridge.variance =
            integrals.own_variance(0, bridge.end) - integrals.own_variance(0, bridge.start);
    }
}

std::pair<Path, double> NormalPaths::operator()(std::span<const double> normals) {
    drawn_ = means_;
    for (std::size_t i = 0; i < drawn_.size(); ++i)
        drawn_[i] +=
            std::inner_product(normals.begin(), normals.end(), &root_[i * drawn_.size()], 0.0);
    spots_.clear();
    for (const std::size_t row : rows_) {
        for (std::size_t asset = 0; asset < assets_; ++asset)
            spots_.push_back(std::exp(drawn_[row * assets_ + asset]));
    }
    carries_.clear();
    for (std::size_t i = first_deflator_; i + 1 < drawn_.size(); ++i)
        carries_.push_back(std::exp(drawn_[i] - drawn_.back()));
    for (std::size_t i = 0; i < bridges_.size(); ++i) {
        bridges_[i].from = drawn_[i * assets_];
        bridges_[i].to = drawn_[(i + 1) * assets_];
    }
    return {{spots_, {}, bridges_, carries_}, std::exp(drawn_.back())};
}

}  // namespace ulam::cpu_ref
