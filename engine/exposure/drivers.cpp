#include "engine/exposure/drivers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/base/hash.hpp"
#include "models/ir/cholesky.hpp"
#include "models/market/correlation.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::exposure {
namespace {

constexpr std::size_t most_sobol_streams = 16;

std::uint32_t spot_stream(std::string_view name) {
    return static_cast<std::uint32_t>(mix(mix(0, name), "spot"));
}

double product_of(std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// What a foreign currency's measure takes off each of a recording's draws: its entry of `shares`
/// times the step's deviation of the exchange rate.
struct Drift {
    const ir::Curve* variance;
    std::vector<double> shares = {};
};

Value step_deviation(const ir::Curve& variance, Recorder& recorder) {
    const Segment steps = {recorder.leaf(ir::Op::segment_start), recorder.leaf(ir::Op::segment_end),
                           1 / max(recorder.leaf(ir::Op::segment_steps), 1), 0};
    return sqrt(max(steps.per_step(recorder.curves({variance})), 0));
}

/// Records the program again, with each draw a weighted sum of new ones.
void mix_draws(Recording& recording, const Matrix& weights, std::span<const std::size_t> columns,
               std::span<const Drift> drifts) {
    ir::Program& program = recording.program;
    Recorder recorder;
    recorder.inputs = std::move(recording.inputs);
    std::vector<ir::Id> moved;
    const auto move = [&](ir::Id& id) { id = id == ir::none ? id : moved[id]; };
    for (ir::Instruction instruction : program.code) {
        if (instruction.op != ir::Op::draw) {
            std::for_each(instruction.operands.begin(), instruction.operands.end(), move);
            moved.push_back(static_cast<ir::Id>(recorder.program.code.size()));
            recorder.program.code.push_back(instruction);
            continue;
        }
        Value sum;
        std::vector<double> lanes(instruction.width);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            for (std::size_t lane = 0; lane < lanes.size(); ++lane)
                lanes[lane] = weights[instruction.index + lane][columns[i]];
            const Value weight = recorder.quotes(lanes);
            const Value part = weight * recorder.leaf(ir::Op::draw, static_cast<int>(i));
            sum = i == 0 ? part : part + sum;
        }
        for (const Drift& drift : drifts) {
            const auto shares = std::span(drift.shares).subspan(instruction.index, lanes.size());
            if (std::ranges::any_of(shares, [](double share) { return share != 0; }))
                sum = sum - recorder.quotes(shares) * step_deviation(*drift.variance, recorder);
        }
        moved.push_back(recorder.id(sum));
    }
    program.code = std::move(recorder.program.code);
    recording.inputs = std::move(recorder.inputs);
    std::for_each(program.initial.begin(), program.initial.end(), move);
    for (ir::Assignment& assignment : program.step) move(assignment.value);
    for (ir::Section& event : program.events) {
        for (ir::Assignment& assignment : event) move(assignment.value);
    }
    move(program.result);
    move(program.log_likelihood);
}

}  // namespace

Drivers::Drivers(std::span<const User> users, std::span<const Conversion> conversions,
                 const Market& market, std::optional<double> other_pairs, bool sobol_wanted)
    : conversions_(conversions) {
    for (const User& user : users) {
        for (const Underlying& underlying : user.market->underlyings) names_[underlying.name];
        for (const std::uint32_t stream : user.streams.subspan(user.market->underlyings.size()))
            other_streams_[stream] = 0;
    }
    std::set<std::string> untraded;
    for (const Conversion& conversion : conversions) untraded.insert(conversion.pair());
    for (const User& user : users) {
        for (const Underlying& underlying : user.market->underlyings) {
            if (!user.only_converts) untraded.erase(underlying.name);
        }
    }
    const std::vector<std::string> motions = place_names(market);
    std::set<std::uint32_t> taken;
    const auto add_stream = [&](std::uint32_t stream) {
        while (!taken.insert(stream).second) ++stream;
        streams_.push_back(stream);
        return streams_.size() - 1;
    };
    for (const std::string& name : motions) add_stream(spot_stream(name));
    for (auto& [stream, position] : other_streams_) position = add_stream(stream);
    if (streams_.empty()) add_stream(0);
    uses_sobol_ = sobol_wanted && streams_.size() <= most_sobol_streams;

    std::vector<double> matrix(motions_ * motions_, NAN);
    for (const std::string& name : motions) offer(name, name, 1, matrix);
    if (motions_ > 1 && !market.correlation.empty()) {
        check_correlation_entries(market.correlation, market.underlyings.size());
        take_correlations(market, matrix);
    }
    for (const User& user : users) take_correlations(*user.market, matrix);
    for (const std::string& one : motions) {
        for (const std::string& other : motions) {
            if (const auto given = rates::driver_correlation(market, one, other))
                offer(one, other, *given, matrix);
        }
    }
    take_quantos(market, matrix);
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        if (!std::isnan(matrix[i])) continue;
        const std::string& name = motions[i / motions_];
        const std::string& other = motions[i % motions_];
        if (untraded.contains(name)) uncorrelated_.insert(name);
        const bool only_converts = untraded.contains(name) || untraded.contains(other);
        if (!other_pairs && !only_converts) {
            throw FieldError(
                "correlation",
                fmt::format("is missing for '{}' and '{}', which share a netting set: give the "
                            "market a `correlation` matrix, or use --correlation",
                            name, other));
        }
        matrix[i] = only_converts ? 0 : *other_pairs;
    }
    lower_.resize(matrix.size());
    require(ir::cholesky(matrix, lower_), "correlation",
            "those of its netting set, from the market, the trades and --correlation together, are "
            "not positive semi-definite");
}

std::vector<std::string> Drivers::place_names(const Market& market) {
    std::vector<std::string> motions;
    std::map<std::pair<std::string, std::string>, Place> pairs;
    for (auto& [name, place] : names_) {
        place = {motions.size()};
        if (const std::optional<CurrencyPair> pair = pair_in(market, name)) {
            pairs.insert({{pair->quote, pair->base}, {place.motion, -1}});
            place = pairs.insert({{pair->base, pair->quote}, place}).first->second;
        }
        if (place.motion == motions.size()) motions.push_back(name);
    }
    motions_ = motions.size();
    return motions;
}

void Drivers::offer(const std::string& one, const std::string& other, double correlation,
                    std::vector<double>& matrix) const {
    if (!names_.contains(one) || !names_.contains(other)) return;
    const Place row = names_.at(one);
    const Place column = names_.at(other);
    double& entry = matrix[row.motion * motions_ + column.motion];
    if (std::isnan(entry)) entry = row.sign * column.sign * correlation;
    matrix[column.motion * motions_ + row.motion] = entry;
}

void Drivers::take_correlations(const Market& market, std::vector<double>& matrix) const {
    std::vector<std::size_t> shared;
    for (std::size_t i = 0; i < market.correlation.size(); ++i) {
        if (names_.contains(market.underlyings.at(i).name)) shared.push_back(i);
    }
    for (const std::size_t row : shared) {
        for (const std::size_t column : shared) {
            offer(market.underlyings[row].name, market.underlyings[column].name,
                  market.correlation[row].at(column), matrix);
        }
    }
}

void Drivers::take_quantos(const Market& market, std::vector<double>& matrix) const {
    for (const Conversion& conversion : conversions_) {
        if (conversion.into != market.currency) continue;
        for (const Underlying& underlying : market.underlyings) {
            if (underlying.quanto && unit_of(underlying.currency).major == conversion.currency)
                offer(underlying.name, conversion.pair(),
                      conversion.sign * underlying.quanto->correlation, matrix);
        }
    }
}

std::vector<const Conversion*> Drivers::conversions_of(const Market& own) const {
    std::vector<const Conversion*> chain;
    for (std::string_view currency = unit_of(own.currency).major;; currency = chain.back()->into) {
        const auto found = std::ranges::find(conversions_, currency, &Conversion::currency);
        if (found == conversions_.end()) return chain;
        chain.push_back(&*found);
    }
}

bool Drivers::converts_itself(const Market& own) const {
    const std::vector<const Conversion*> chain = conversions_of(own);
    return !chain.empty() && own.underlyings.size() == 1 && !own.underlyings[0].quanto &&
           own.underlyings[0].name == chain[0]->pair() &&
           std::holds_alternative<LocalVol>(own.underlyings[0].model);
}

Market Drivers::as_simulated(const Market& own) const {
    Market market = own;
    if (!converts_itself(own)) return market;
    market.currency = conversions_of(own)[0]->into;
    market.underlyings[0].quanto = Quanto{.foreign_rate = own.rate.value(), .is_on_itself = true};
    return market;
}

std::vector<double> Drivers::row_of(const std::string& name) const {
    const auto found = names_.find(name);
    if (found == names_.end()) return {};
    const auto [motion, sign] = found->second;
    std::vector<double> row(motions_);
    for (std::size_t i = 0; i < motions_; ++i) row[i] = sign * lower_[motion * motions_ + i];
    return row;
}

Matrix Drivers::correlation_of(std::span<const Underlying> underlyings) const {
    Matrix result(underlyings.size(), std::vector<double>(underlyings.size(), 1));
    for (std::size_t i = 0; i < underlyings.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            const auto first = row_of(underlyings[i].name);
            const auto second = row_of(underlyings[j].name);
            result[i][j] = result[j][i] = second.empty() ? 0 : product_of(first, second);
        }
    }
    return result;
}

bool Drivers::agrees_with(const Market& own) const {
    const Matrix joint = correlation_of(own.underlyings);
    const auto is_driven = [&](std::size_t i) { return names_.contains(own.underlyings[i].name); };
    for (std::size_t i = 0; i < joint.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (is_driven(i) && is_driven(j) &&
                std::abs(joint[i][j] - own.correlation[i][j]) > 1e-5)
                return false;
        }
    }
    return true;
}

Matrix Drivers::weights_of(const Recording& recording, const Market& own) const {
    Matrix weights(recording.streams.size(), std::vector<double>(streams_.size()));
    for (std::size_t lane = 0; lane < weights.size(); ++lane) {
        std::vector<double>& row = weights[lane];
        const std::uint32_t stream = recording.streams[lane];
        if (lane >= own.underlyings.size()) {
            const auto found = other_streams_.find(stream);
            if (found != other_streams_.end()) row[found->second] = 1;
            continue;
        }
        const auto underlying =
            std::find_if(own.underlyings.begin(), own.underlyings.end(),
                         [&](const Underlying& one) { return spot_stream(one.name) == stream; });
        require(underlying != own.underlyings.end(), "underlyings",
                "two of these names have one random stream: rename either");
        const std::vector<double> joint = row_of(underlying->name);
        std::copy(joint.begin(), joint.end(), row.begin());
        // The trade correlates its normals itself, which undoes this Gram–Schmidt step.
        for (const std::vector<double>& earlier : std::span(weights).first(lane)) {
            const double overlap = product_of(row, earlier);
            for (std::size_t i = 0; i < row.size(); ++i) row[i] -= overlap * earlier[i];
        }
        const double square = product_of(row, row);
        const bool is_new = square > 1e-12;
        require(
            is_new || agrees_with(own), "correlation",
            "cannot be the trade's own, since the netting set's leave an underlying no freedom");
        for (double& weight : row) weight *= is_new ? 1 / std::sqrt(square) : 0;
    }
    return weights;
}

void Drivers::drive(Recording& recording, const Market& own) const {
    const Matrix weights = weights_of(recording, own);
    std::vector<std::size_t> columns(streams_.size());
    std::iota(columns.begin(), columns.end(), 0);
    const auto unused = std::stable_partition(columns.begin(), columns.end(), [&](std::size_t i) {
        return uses_sobol_ || std::any_of(weights.begin(), weights.end(),
                                          [&](const auto& row) { return row[i] != 0; });
    });
    // A few idle draws let many more trades share a kernel.
    const auto used = static_cast<std::size_t>(unused - columns.begin());
    std::size_t padded = 1;
    while (padded < used) padded += (padded + 1) / 2;
    columns.resize(std::min(padded, columns.size()));

    std::vector<Drift> drifts;
    for (const Conversion* conversion : conversions_of(own)) {
        Drift& drift = drifts.emplace_back(Drift{&conversion->variance});
        const std::vector<double> pair = row_of(conversion->pair());
        for (const std::vector<double>& row : weights)
            drift.shares.push_back(conversion->sign * product_of(pair, row));
    }
    mix_draws(recording, weights, columns, drifts);
    recording.streams.clear();
    for (const std::size_t column : columns) recording.streams.push_back(streams_[column]);
}

}  // namespace ulam::exposure
