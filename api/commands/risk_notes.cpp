#include <fmt/format.h>

#include <array>

#include "api/commands/book_job.hpp"
#include "api/commands/measured.hpp"

namespace ulam::commands {
namespace {

std::string ordinal(double rank) {
    const auto whole = static_cast<std::size_t>(rank);
    const std::size_t last = whole % 100 / 10 == 1 ? 0 : whole % 10;
    return io::with_commas(rank) + (last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
}

std::string quantile_note(const Measured& measured) {
    const risk::Request& request = measured.request;
    const risk::MethodResult& first = measured.assessment.methods.front();
    const std::size_t count = first.distributions.front().pnl.size();
    const double confidence = request.confidences.front();
    const double rank = risk::var_rank(count, confidence, request.quantile);
    constexpr std::array rules = {"the ceil(k)-th worst loss", "the floor(k)-th worst loss",
                                  "interpolated at the k-th worst loss",
                                  "interpolated as by NumPy's default"};
    return fmt::format(
        "Quantile rule '{}': of n scenarios, with k = n(1 - confidence), VaR is {}; at {} here, {} "
        "of {}. Shortfall (ES) is the mean of the worst k losses, the last weighted by its "
        "fraction.",
        word_of(request.quantile), rules.at(static_cast<std::size_t>(request.quantile)),
        confidence_text(confidence),
        rank == std::floor(rank) ? "the " + ordinal(rank)
                                 : fmt::format("between the {} and the {}",
                                               ordinal(std::floor(rank)), ordinal(std::ceil(rank))),
        io::with_commas(static_cast<double>(count)));
}

std::string draws_note(const Measured& measured) {
    const risk::Request& request = measured.request;
    const risk::CovarianceSettings& covariance = request.covariance;
    std::string text = fmt::format("Covariance: {}", word_of(covariance.estimator));
    if (covariance.estimator == risk::Estimator::ewma)
        text += fmt::format(", about zero, with a decay of {}", covariance.decay);
    if (covariance.estimator == risk::Estimator::ledoit_wolf)
        text +=
            fmt::format(", with a shrinkage of {:.4g}", measured.assessment.shrinkage.value_or(0));
    if (measured.assessment.dates.size() <= measured.assessment.factors.size())
        text += "; there are more factors than days";
    if (std::ranges::none_of(request.methods, risk::draws_moves)) return text + '.';
    return text + fmt::format(". Drawn moves have mean zero and are {}, in {}{}.",
                              request.degrees ? fmt::format("Student-t with {} degrees of freedom",
                                                            *request.degrees)
                                              : "normal",
                              word_of(measured.assessment.arithmetic),
                              measured.assessment.arithmetic == risk::Arithmetic::tf32
                                  ? ", whose products keep about three digits"
                              : request.tf32 ? ", since only a GPU has TF32"
                                             : "");
}

std::string backtest_note(const Measured& measured) {
    const risk::Request& request = measured.request;
    constexpr std::size_t most = risk::Request::most_backtest_scenarios;
    const bool draws_fewer =
        std::ranges::any_of(measured.assessment.methods, [](const auto& result) {
            return risk::draws_moves(result.method) && result.measures.front().scenarios > most;
        });
    return fmt::format(
        "Backtest: today's book, fully revalued in {}, against the VaR that this run gives on {} "
        "before it{}. A p-value below 0.05 speaks against the model.",
        std::ranges::max(request.horizons) > 1
            ? "the move over each period of the horizon, none overlapping"
            : "each day's move",
        request.window ? fmt::format("the {} moves", *request.window) : "all the moves",
        draws_fewer ? fmt::format(", with the first {} of the scenarios drawn",
                                  io::with_commas(static_cast<double>(most)))
                    : "");
}

}  // namespace

std::string confidence_text(double confidence) { return fmt::format("{:.8g}%", 100 * confidence); }

std::string days_text(std::size_t days) {
    return fmt::format("{} day{}", days, days == 1 ? "" : "s");
}

std::string measure_text(const risk::Measure& measure) {
    return confidence_text(measure.confidence) + " over " + days_text(measure.horizon);
}

doc::Texts risk_notes(const Measured& measured, const doc::Texts& on_history) {
    const io::Book& book = measured.book;
    const risk::Request& request = measured.request;
    const risk::Assessment& assessment = measured.assessment;
    const auto count = [&](Factor::Kind kind) {
        return std::ranges::count(assessment.factors, kind, &Factor::kind);
    };
    const auto uses = [&](risk::Method method) {
        return std::ranges::count(request.methods, method) > 0;
    };
    const auto vols = count(Factor::Kind::vol) + count(Factor::Kind::relative_vol);
    const auto others = std::ssize(assessment.factors) - count(Factor::Kind::spot) - vols -
                        count(Factor::Kind::rate);
    std::vector<std::string> lines = {fmt::format(
        "History: {} daily moves from {} to {}. Factors: {} spot, {} volatility, {} rate{}.",
        io::with_commas(static_cast<double>(assessment.dates.size() - 1)),
        to_string(assessment.dates.front()), to_string(assessment.dates.back()),
        count(Factor::Kind::spot), vols, count(Factor::Kind::rate),
        others > 0 ? fmt::format(", {} other", others) : "")};
    lines.insert(lines.end(), assessment.notes.begin(), assessment.notes.end());
    lines.insert(lines.end(), on_history.begin(), on_history.end());
    lines.push_back(quantile_note(measured));
    lines.push_back(fmt::format(
        "Losses are positive, in {}, and the mean is not removed. Errors are standard errors, from "
        "the finite number of scenarios.",
        book.market.currency.empty() ? "the book's currency" : book.market.currency));
    lines.push_back(fmt::format(
        "Moves strike today's market at once, so trades do not age. Spots move relatively{}{}.",
        MarketTraits(book).has_surface
            ? fmt::format(", with volatility sticky by {}", word_of(request.sticky))
            : "",
        count(Factor::Kind::spot) < std::ssize(assessment.factors)
            ? "; volatilities and rates move absolutely"
            : ""));
    if (count(Factor::Kind::relative_vol) > 0)
        lines.emplace_back("Swaption volatilities move relatively.");
    if (uses(risk::Method::filtered)) {
        lines.push_back(
            fmt::format("Filtered: each past move is scaled from its day's volatility to today's, "
                        "both with a decay of {}.",
                        request.covariance.decay));
    }
    for (const risk::MethodResult& result : assessment.methods) {
        if (result.method != risk::Method::stressed) continue;
        const auto& dates = result.distributions[0].dates;
        lines.push_back(
            fmt::format("Stressed: the twelve months from {} to {} give the highest VaR at {}.",
                        to_string(dates.front().first), to_string(dates.back().second),
                        measure_text(result.measures[0])));
    }
    if (!request.partitions.empty())
        lines.emplace_back(
            "A group's stand-alone VaR is of its trades alone. Its incremental VaR is the book's "
            "less the book's without them.");
    if (std::ranges::max(request.horizons) > 1) {
        lines.emplace_back(
            request.scaling == risk::Scaling::sqrt
                ? "Longer horizons are one day's figures times the square root of the days."
                : "Longer horizons value overlapping past moves, or drawn moves "
                  "times the square root of the days.");
    }
    if (assessment.shrinkage) lines.push_back(draws_note(measured));
    if (uses(risk::Method::delta_gamma)) {
        lines.emplace_back(
            "Delta-gamma is second order in spots and volatilities and first order in rates. Its "
            "Greeks are sticky by strike, and its errors leave out theirs.");
    }
    double noise = 0;
    for (const risk::MethodResult& result : assessment.methods)
        noise = std::max(noise, result.measures.front().pricing_error);
    if (noise > 0) {
        const std::string others =
            assessment.fewest_paths == assessment.paths
                ? "in each scenario"
                : fmt::format("in the tail, and {} elsewhere",
                              io::with_commas(static_cast<double>(assessment.fewest_paths)));
        lines.push_back(
            fmt::format("Simulated trades take {} paths {}, which add an error of up to {} at {}.",
                        io::with_commas(static_cast<double>(assessment.paths)), others,
                        measured.amount(noise), measure_text(assessment.methods[0].measures[0])));
    }
    if (assessment.backtest_dates) lines.push_back(backtest_note(measured));
    return lines;
}

}  // namespace ulam::commands
