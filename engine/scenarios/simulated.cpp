#include "engine/scenarios/simulated.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "engine/plan/heavy_tails.hpp"
#include "engine/runtime/parallel.hpp"
#include "engine/scenarios/compiled_trade.hpp"

namespace ulam {
namespace {

/// The memory for a block's gains, which wait for its last scenario.
constexpr std::size_t most_gains_bytes = std::size_t{256} << 20;
/// The memory for a tile, if every run had segments of its own.
constexpr std::size_t most_tile_bytes = std::size_t{1024} << 20;
constexpr std::size_t most_tile_runs = 65'536;

bool is_volatility(FactorKind kind) {
    return kind == FactorKind::vol || kind == FactorKind::relative_vol;
}

/// A member's recording, for scenarios in all of which as much time passes.
struct Recorded {
    std::optional<CompiledTrade> compiled;
    FactorIndex::Reach reach;
    /// The run of the unshocked market, and its sums once it has run.
    ScenarioRun base;
    Accumulator base_sums;
    bool has_failed = false;
};

using Recordings = std::vector<std::unique_ptr<Recorded>>;

/// One trade of a block.
struct Member {
    std::size_t trade;
    PathScheme scheme;
    /// The gains and their deviations, by scenario.
    std::vector<double> gains = {};
    std::vector<PnlSink::Deviations> deviations = {};
    /// The first scenario that refuses it.
    std::optional<std::pair<std::size_t, FieldError>> failure = {};
};

/// Trades that go through the scenarios together, so that each scenario's tables are made once.
struct TradeBlock {
    std::vector<Member> members;
    std::size_t scenarios_a_tile = 1;
};

/// A block's trades in a few scenarios, in all of which as much time passes.
struct Tile {
    struct Row {
        std::vector<ScenarioRun> runs;
        /// For each run: the price of the trade's currency, over today's.
        std::vector<double> conversions;
        /// How many of the runs are ready: none if a scenario has refused the trade.
        std::size_t ready = 0;
        std::optional<std::pair<std::size_t, FieldError>> failure;
    };

    std::shared_ptr<TradeBlock> block;
    std::shared_ptr<Recordings> recorded;
    std::span<const std::size_t> scenarios;
    bool has_base = false;
    bool ends_block = false;
    /// A row for each member.
    std::vector<Row> rows;
    ScenarioBatch batch;
    /// The share of all the work that is done once this tile has run.
    double share_done = 0;
};

/// What a trade adds to each scenario of a tile.
struct Footprint {
    std::size_t run_bytes = 0;
    std::vector<ir::SharedTable> tables;
    PathScheme scheme;
    /// For the first scenarios. Null if they refuse the trade, which its tile will find again.
    std::unique_ptr<Recorded> recorded;
};

class ScenarioSimulator {
public:
    ScenarioSimulator(const RevaluationJob& job, std::span<const std::size_t> places)
        : job_(job), places_(places), by_days_(job.scenarios.size()) {
        std::iota(by_days_.begin(), by_days_.end(), 0);
        std::stable_sort(by_days_.begin(), by_days_.end(),
                         [&](std::size_t a, std::size_t b) { return days(a) < days(b); });
    }

    void run(const OnProgress& on_progress) {
        std::array<Tile, 2> tiles;
        fill(tiles[0]);
        double done = 0;
        for (std::size_t turn = 0; tiles[turn].block; turn = 1 - turn) {
            const Tile& tile = tiles[turn];
            const auto report = [&](double share) {
                on_progress(std::lerp(done, tile.share_done, share));
            };
            alongside(
                job_.context.threads > 1,
                [&] {
                    enter(tile, tile.batch.run(job_.context.device, job_.settings.seed,
                                               job_.path_steps, report));
                },
                [&] { fill(tiles[1 - turn]); });
            done = tile.share_done;
        }
        // On one thread, freeing the recordings would take as long as making them did.
        for (Tile& tile : tiles) {
            parallel_for(tile.rows.size(), threads(), [&](std::size_t i, unsigned) {
                tile.rows[i] = {};
                (*tile.recorded)[i].reset();
            });
        }
    }

private:
    [[nodiscard]] double days(std::size_t scenario) const {
        return job_.scenarios.days.empty() ? 0 : job_.scenarios.days[scenario];
    }
    /// The most that any scenario adds to a volatility of the trade, which is about `level`.
    [[nodiscard]] double most_volatility_added(const Position& position, double level) const {
        const FactorIndex::Reach reach = job_.factors.reach(position);
        double most = 0;
        Shift shock;
        for (std::size_t scenario = 0; scenario < job_.scenarios.size(); ++scenario) {
            reach.read(scenario, shock);
            // Moves of all tenors add up, and those of single tenors are joined by lines.
            std::vector<std::pair<double, double>> added(position.market.underlyings.size());
            for (const FactorMove& move : shock.moves) {
                if (!is_volatility(move.kind)) continue;
                const double size = is_relative(move.kind) ? level * move.size : move.size;
                auto& [everywhere, somewhere] = added.at(move.asset);
                if (std::isinf(move.tenor.before) && std::isinf(move.tenor.after)) {
                    everywhere += size;
                } else {
                    somewhere = std::max(somewhere, size);
                }
                most = std::max(most, everywhere + somewhere);
            }
        }
        return most;
    }

    [[nodiscard]] PathScheme scheme_of(std::size_t trade, const Position& position,
                                       double horizon) const {
        const auto& price = std::get<Price>(job_.base.trades[trade]);
        const bool may_change =
            !price.exact_method.empty() ||
            std::ranges::any_of(job_.scenarios.factors, is_volatility, &Factor::kind);
        if (!job_.settings.reduces_variance() || !may_change) return price.scheme;
        const auto moved = [&](const Plan& plan) {
            return with_more_volatility(
                plan,
                most_volatility_added(position, plan.deviation / std::sqrt(plan.horizon + 1e-12)));
        };
        // Most trades' deviations alone settle it, at a fraction of a plan's cost.
        if (!position.market.underlyings.empty()) {
            Plan outline;
            outline.horizon = horizon;
            outline.set_deviations(position.market);
            if (has_light_tails(moved(outline))) return price.scheme;
        }
        Settings plain = job_.settings;
        plain.reduce_variance = false;
        const Plan today = job_.context.planner.plan(position, plain);
        return scheme_for_moved_markets(price, today, moved(today));
    }

    /// Throws `FieldError`.
    [[nodiscard]] std::unique_ptr<Recorded> record(std::size_t trade, const Position& position,
                                                   const PathScheme& scheme,
                                                   double days_passing) const {
        auto recorded = std::make_unique<Recorded>();
        recorded->reach = job_.factors.reach(job_.trades[trade], position, days_passing);
        recorded->compiled.emplace(position, scheme, job_.settings, job_.context.planner,
                                   days_passing / 365, std::span<const double>(), &job_.factors);
        recorded->compiled->prepare({}, job_.paths[trade], nullptr, recorded->base);
        return recorded;
    }

    [[nodiscard]] Footprint footprint_of(std::size_t trade) const {
        const Position position = job_.index.resolve(job_.trades[trade]);
        Footprint own = {0, {}, std::get<Price>(job_.base.trades[trade]).scheme, nullptr};
        const double first_days = days(by_days_.front());
        try {
            own.recorded = record(trade, position, own.scheme, first_days);
            const PathScheme scheme = scheme_of(trade, position, own.recorded->compiled->horizon());
            if (std::exchange(own.scheme, scheme) != scheme)
                own.recorded = record(trade, position, scheme, first_days);
        } catch (const FieldError&) {
            own.recorded.reset();
            return own;
        }
        own.run_bytes = own.recorded->compiled->run_bytes();
        own.tables = own.recorded->compiled->tables();
        return own;
    }

    /// One core is left to feed the device.
    [[nodiscard]] unsigned threads() const { return std::max(job_.context.threads - 1, 1U); }

    /// The footprint of the trade at this place. They are found many at a time, and asked for in
    /// order.
    Footprint& footprint(std::size_t place) {
        constexpr std::size_t at_once = 256;
        if (place >= first_footprint_ + footprints_.size()) {
            first_footprint_ = place;
            footprints_.resize(std::min(at_once, places_.size() - place));
            parallel_for(footprints_.size(), threads(), [&](std::size_t i, unsigned) {
                footprints_[i] = footprint_of(places_[place + i]);
            });
        }
        return footprints_[place - first_footprint_];
    }

    void begin_block() {
        const bool has_host_rows = job_.context.has_host_rows();
        const std::size_t gains_bytes =
            by_days_.size() * (sizeof(double) + sizeof(PnlSink::Deviations));
        block_ = std::make_shared<TradeBlock>();
        recorded_ = std::make_shared<Recordings>();
        std::set<ir::SharedTable> tables;
        std::size_t bytes = 1;
        for (std::size_t count = 0; next_trade_ < places_.size(); ++count, ++next_trade_) {
            if (count > 0 &&
                (bytes > most_tile_bytes / 4 || count * gains_bytes > most_gains_bytes ||
                 count == most_tile_runs / 8))
                break;
            Footprint& own = footprint(next_trade_);
            bytes += own.run_bytes;
            for (const ir::SharedTable& table : own.tables) {
                // Unlike segments, tables are nearly always a scenario's own.
                if (tables.insert(table).second)
                    bytes += 2 * (table->columns.size() * sizeof(ir::SmileColumn) +
                                  (has_host_rows ? table->size() * sizeof(float) : 0));
            }
            block_->members.push_back({places_[next_trade_], own.scheme});
            recorded_->push_back(std::move(own.recorded));
        }
        block_->scenarios_a_tile =
            std::max<std::size_t>(std::min(most_tile_bytes / (has_host_rows ? 2 : 1) / bytes,
                                           most_tile_runs / block_->members.size()),
                                  1);
    }

    /// Takes the next scenarios for the tile. It keeps its rows, for their memory.
    void cut(Tile& tile) {
        if (next_scenario_ == 0) begin_block();
        const std::span<const std::size_t> rest = std::span(by_days_).subspan(next_scenario_);
        tile.has_base = next_scenario_ == 0 || days(by_days_[next_scenario_ - 1]) != days(rest[0]);
        if (tile.has_base && next_scenario_ > 0)
            recorded_ = std::make_shared<Recordings>(block_->members.size());
        const std::size_t most = std::min({block_->scenarios_a_tile, rising_limit_, rest.size()});
        rising_limit_ = std::min(6 * rising_limit_, most_tile_runs);
        std::size_t count = 1;
        while (count < most && days(rest[count]) == days(rest[0])) ++count;
        tile.block = block_;
        tile.recorded = recorded_;
        tile.scenarios = rest.first(count);
        tile.ends_block = count == rest.size();
        tile.rows.resize(block_->members.size());
        const double left = static_cast<double>(tile.rows.size() * (rest.size() - count)) /
                            static_cast<double>(by_days_.size());
        tile.share_done =
            (static_cast<double>(next_trade_) - left) / static_cast<double>(places_.size());
        next_scenario_ = tile.ends_block ? 0 : next_scenario_ + count;
    }

    void fill(Tile& tile) {
        if (next_scenario_ == 0 && next_trade_ == places_.size()) return tile.block.reset();
        cut(tile);
        parallel_for(tile.rows.size(), threads(), [&](std::size_t i, unsigned) {
            prepare(tile, tile.block->members[i], (*tile.recorded)[i], tile.rows[i]);
        });
        // By scenario, then trade, so that the runs which read one table are close together.
        tile.batch = {};
        for_each_run(tile, [&](std::size_t member, std::optional<std::size_t> place) {
            tile.batch.add(place ? tile.rows[member].runs[*place] : (*tile.recorded)[member]->base);
        });
    }

    /// Calls `visit` with each run's member and place in its row, or none for a base run.
    template <class Visit>
    static void for_each_run(const Tile& tile, const Visit& visit) {
        for (std::size_t member = 0; tile.has_base && member < tile.rows.size(); ++member) {
            if (tile.rows[member].ready > 0) visit(member, std::nullopt);
        }
        for (std::size_t place = 0; place < tile.scenarios.size(); ++place) {
            for (std::size_t member = 0; member < tile.rows.size(); ++member) {
                if (tile.rows[member].ready > 0) visit(member, place);
            }
        }
    }

    void prepare(const Tile& tile, const Member& member, std::unique_ptr<Recorded>& recorded,
                 Tile::Row& row) const {
        const std::size_t trade = member.trade;
        std::size_t scenario = tile.scenarios.front();
        row.failure.reset();
        row.ready = 0;
        if (recorded && recorded->has_failed) return;
        try {
            Shift shock;
            if (!recorded)
                recorded = record(trade, job_.index.resolve(job_.trades[trade]), member.scheme,
                                  days(scenario));
            CompiledTrade& compiled = recorded->compiled.value();
            row.runs.resize(tile.scenarios.size());
            row.conversions.resize(tile.scenarios.size());
            for (std::size_t i = 0; i < tile.scenarios.size(); ++i) {
                recorded->reach.read(scenario = tile.scenarios[i], shock);
                compiled.prepare(shock, job_.paths[trade], &recorded->base, row.runs[i]);
                row.conversions[i] = compiled.conversion();
            }
            row.ready = tile.scenarios.size();
        } catch (const FieldError& error) {
            if (!recorded) recorded = std::make_unique<Recorded>();
            recorded->has_failed = true;
            row.failure.emplace(scenario, error);
        }
    }

    void enter_run(const Tile& tile, std::size_t index, std::size_t place,
                   const Accumulator& sums) const {
        Member& member = tile.block->members[index];
        const Tile::Row& row = tile.rows[index];
        const Accumulator& base = (*tile.recorded)[index]->base_sums;
        const double weight = row.conversions[place] / row.runs[place].paths;
        const double converted =
            (row.conversions[place] - 1) * std::get<Price>(job_.base.trades[member.trade]).value;
        ReplicateMeans gains;
        for (unsigned r = 0; r < replicates; ++r)
            gains[r] = weight * (sums.sums[r] - base.sums[r]) + converted;
        const std::size_t scenario = tile.scenarios[place];
        const double mean = member.gains[scenario] = mean_of(gains);
        for (unsigned r = 0; r < replicates; ++r)
            member.deviations[scenario][r] = static_cast<float>(gains[r] - mean);
    }

    void enter(const Tile& tile, std::span<const Accumulator> accumulators) const {
        std::vector<Member>& members = tile.block->members;
        for (std::size_t i = 0; i < members.size(); ++i) {
            members[i].gains.resize(by_days_.size());
            members[i].deviations.resize(by_days_.size());
            if (!members[i].failure) members[i].failure = tile.rows[i].failure;
        }
        auto next = accumulators.begin();
        for_each_run(tile, [&](std::size_t member, std::optional<std::size_t> place) {
            if (place) return enter_run(tile, member, *place, *next++);
            (*tile.recorded)[member]->base_sums = *next++;
        });
        for (std::size_t i = 0; tile.ends_block && i < members.size(); ++i) {
            Member& member = members[i];
            if (member.failure)
                job_.ledger.refuse(member.trade, member.failure->first, member.failure->second);
            job_.ledger.enter(member.trade, member.gains, member.deviations);
            member.deviations = std::vector<PnlSink::Deviations>();
        }
    }

    const RevaluationJob& job_;
    std::span<const std::size_t> places_;
    std::vector<std::size_t> by_days_;
    std::vector<Footprint> footprints_;
    std::size_t first_footprint_ = 0;
    /// The block and the recordings that the last tile was cut from.
    std::shared_ptr<TradeBlock> block_;
    std::shared_ptr<Recordings> recorded_;
    std::size_t next_trade_ = 0;
    std::size_t next_scenario_ = 0;
    /// The device waits for the first tile, and each hides the making of the next. So they start
    /// small.
    std::size_t rising_limit_ = 1;
};

}  // namespace

void simulate_scenarios(const RevaluationJob& job, std::span<const std::size_t> places,
                        const OnProgress& on_progress) {
    if (!places.empty()) ScenarioSimulator(job, places).run(on_progress);
}

}  // namespace ulam
