// Trades that are formulas of one row of log returns. Each goes on the coarsest table that suits
// it, so that paths read a few tables for any number of them. It follows team-inl.hpp.

ULAM_INLINE double value_of(const Formula& formula, double log_return) {
    const double forward = formula.asset * exp(log_return);
    if (formula.variance < 0) return formula.weight * (forward - formula.cash);
    if (formula.variance == 0 || formula.cash <= 0 || forward <= 0)
        return formula.weight * greater(formula.sign * (forward - formula.cash), 0.0);
    const double deviation = sqrt(formula.variance);
    const double d1 = log(forward / formula.cash) / deviation + deviation / 2;
    const double scale = -0.7071067811865476 * formula.sign;
    return formula.weight * formula.sign *
           (forward * erfc(scale * d1) - formula.cash * erfc(scale * (d1 - deviation))) / 2;
}

ULAM_INLINE double value_on(const Strand& strand, Formula formula, unsigned paths, unsigned path) {
    if (strand.rates) {
        const auto at = [&](RateRow row) { return strand.rates[row * Size{paths} + path]; };
        if (formula.asset_loading != 0)
            formula.asset *= exp(formula.asset_loading * at(asset_rate));
        formula.cash *= exp(formula.cash_loading * at(cash_rate) - at(cash_integral));
    }
    return value_of(formula, strand.log_returns[path]);
}

constexpr int table_levels = 3;
constexpr int cells_of(int level) { return 128 << 2 * level; }
/// A table has a node beyond each end, for its cubics.
constexpr int most_nodes = cells_of(table_levels - 1) + 4;

/// Even steps over the log returns of a strand. Under random rates no table suits a formula.
struct Tables {
    ULAM_INLINE Tables(const Strand& strand, const Formula* formulas, unsigned paths) {
        if (strand.rates) return;
        unsigned smooth = 0;
        for (unsigned i = rank(); i < strand.formulas; i += team_size)
            smooth += formulas[i].variance != 0 ? 1 : 0;
        if (team_sum(smooth) == 0) return;
        float ends[] = {-huge, -huge};
        for (unsigned i = rank(); i < paths; i += team_size) {
            ends[0] = greater(ends[0], -strand.log_returns[i]);
            ends[1] = greater(ends[1], strand.log_returns[i]);
        }
        across_team(ends, Highest());
        lowest = -ends[0];
        range = greater(ends[1] - lowest, 1e-9);
        for (unsigned i = rank(); i < strand.formulas; i += team_size)
            used[0] |= 1U << level_of(formulas[i]);
        across_team(used, Either());
    }

    /// The first table that errs by under 1e-4 of the formula's time value at the money, or else
    /// `table_levels`.
    ULAM_INLINE int level_of(const Formula& formula) const {
        int level = 0;
        for (; level < table_levels; ++level) {
            const double cell = range / cells_of(level);
            if (cell < 0.04 && (formula.variance < 0 || formula.variance > 16 * cell * cell)) break;
        }
        return level;
    }
    ULAM_INLINE bool has(int level) const { return (used[0] >> level & 1U) != 0; }
    ULAM_INLINE double node(int level, int place) const {
        return lowest + (place - 1) * (range / cells_of(level));
    }
    /// Returns the first of the four nodes whose `weights` make the cubic.
    ULAM_INLINE int around(double per_cell, double log_return, double (&weights)[4]) const {
        const double place = (log_return - lowest) * per_cell;
        const auto left = static_cast<int>(place);
        const double t = place - left;
        const double outer = t * (t - 1) * (1.0 / 6);
        const double inner = (t + 1) * (t - 2) / 2;
        weights[0] = outer * (2 - t);
        weights[1] = inner * (t - 1);
        weights[2] = -inner * t;
        weights[3] = outer * (t + 1);
        return left;
    }

    double lowest = 0;
    double range = huge;
    unsigned used[1] = {};
};

ULAM_INLINE double scale_of(const Strand& strand, unsigned path) {
    return strand.scale ? strand.scale[path] : 1;
}

/// `nodes` is room that the team shares.
ULAM_INLINE void add(const Strand& strand, const Formula* formulas, unsigned paths,
                     double (&nodes)[most_nodes]) {
    const Tables tables(strand, formulas, paths);
    for (int level = 0; level < table_levels; ++level) {
        if (!tables.has(level)) continue;
        const int count = cells_of(level) + 4;
        sync();
        for (int i = rank(); i < count; i += team_size) nodes[i] = 0;
        for (unsigned j = 0; j < strand.formulas; ++j) {
            if (tables.level_of(formulas[j]) != level) continue;
            for (int i = rank(); i < count; i += team_size)
                nodes[i] += value_of(formulas[j], tables.node(level, i));
        }
        sync();
        const double per_cell = cells_of(level) / tables.range;
        for (unsigned i = rank(); i < paths; i += team_size) {
            double w[4];
            const double* y = nodes + tables.around(per_cell, strand.log_returns[i], w);
            // In this form a table of equal values gives exactly that value.
            strand.to[i] += scale_of(strand, i) * (y[1] + w[0] * (y[0] - y[1]) +
                                                   w[2] * (y[2] - y[1]) + w[3] * (y[3] - y[1]));
        }
    }
    for (unsigned j = 0; j < strand.formulas; ++j) {
        const Formula formula = formulas[j];
        if (tables.level_of(formula) < table_levels) continue;
        for (unsigned i = rank(); i < paths; i += team_size)
            strand.to[i] += scale_of(strand, i) * value_on(strand, formula, paths, i);
    }
}

/// The paths' weights are spread over the nodes, in whole units so that their order does not count.
ULAM_INLINE void weigh(const Strand& strand, const Formula* formulas, unsigned paths,
                       Size (&nodes)[most_nodes], double* results) {
    const auto weight_of = [&](unsigned path) { return strand.to[path] * scale_of(strand, path); };
    double size = 0;
    for (unsigned i = rank(); i < paths; i += team_size) size += fabs(weight_of(i));
    size = team_sum(size);
    if (!(size > 1e-280)) return;
    const double units = 0x1p61 / size;
    const Tables tables(strand, formulas, paths);
    for (int level = 0; level < table_levels; ++level) {
        if (!tables.has(level)) continue;
        const int count = cells_of(level) + 4;
        sync();
        for (int i = rank(); i < count; i += team_size) nodes[i] = 0;
        sync();
        const double per_cell = cells_of(level) / tables.range;
        for (unsigned i = rank(); i < paths; i += team_size) {
            const double weight = units * weight_of(i);
            double w[4];
            Size* first = nodes + tables.around(per_cell, strand.log_returns[i], w);
            for (int k = 0; k < 4 && weight != 0; ++k)
                add_at_once(first[k], static_cast<Size>(static_cast<long long>(weight * w[k])));
        }
        sync();
        for (unsigned j = crew(); j < strand.formulas; j += crews) {
            if (tables.level_of(formulas[j]) != level) continue;
            double sum = 0;
            for (int i = lane(); i < count; i += crew_size) {
                if (nodes[i] != 0)
                    sum += static_cast<double>(static_cast<long long>(nodes[i])) *
                           value_of(formulas[j], tables.node(level, i));
            }
            sum = across_crew(sum, Plus());
            if (lane() == 0) results[j] = sum / units;
        }
    }
    for (unsigned j = 0; j < strand.formulas; ++j) {
        const Formula formula = formulas[j];
        if (tables.level_of(formula) < table_levels) continue;
        double sum = 0;
        for (unsigned i = rank(); i < paths; i += team_size) {
            if (strand.to[i] != 0) sum += weight_of(i) * value_on(strand, formula, paths, i);
        }
        sum = team_sum(sum);
        if (rank() == 0) results[j] = sum;
    }
}
