// A netting set's exposure on one date, from the rows of its values. It follows team-inl.hpp.

/// One path, just before and just after the date's payments.
struct Standing {
    ULAM_INLINE Standing(const Date& date, unsigned paths, unsigned path) {
        const auto net = [&](int row) {
            double sum = 0;
            for (int i = 0; i < 3 && row >= 0 && date.nets[i]; ++i)
                sum += date.nets[i][row * Size{paths} + path];
            return sum;
        };
        const auto of_rates = [&](gaussian::Part part) {
            return date.of_rates ? double{date.of_rates[part * Size{paths} + path]} : 0;
        };
        discount = date.of_rates ? of_rates(gaussian::discount) : date.discount;
        const double kept = net(date.value) + of_rates(gaussian::kept);
        const double due = net(date.due);
        values[0] = kept + of_rates(gaussian::due);
        values[1] = kept - due;
        residual = net(date.residual);
        if (!date.is_collateralised) return;
        // The collateral earns the rate, so its discounted value stands still.
        called[0] = net(date.called) + of_rates(gaussian::called);
        if (date.follows_payments) {
            called[0] -= net(date.paid_since_call);
            called[1] = called[0] - due - of_rates(gaussian::due);
        } else {
            called[1] = called[0] - net(date.called_due);
        }
        called_residual = net(date.called_residual);
        for (int side = 0; side < 2; ++side)
            held[side] = called[side] - clamped(called[side], -date.own_threshold * discount,
                                                date.their_threshold * discount);
    }

    ULAM_INLINE double owed(int side) const { return values[side] - held[side]; }
    ULAM_INLINE double residual_of(int side) const {
        return held[side] != 0 ? residual - called_residual : residual;
    }

    double discount;
    double values[2];
    double residual;
    /// The value that the collateral answers to.
    double called[2] = {};
    double called_residual = 0;
    double held[2] = {};
};

/// Keys rise as their floats do. This takes a float's bits to its key, and back.
ULAM_INLINE int flipped(int bits) { return bits ^ (bits >> 31 & 0x7FFFFFFF); }
ULAM_INLINE int bits_of(double number) {
    return __builtin_bit_cast(int, static_cast<float>(number));
}
ULAM_INLINE double number_of(int bits) { return __builtin_bit_cast(float, bits); }

/// Finds the keys of these ranks, a bit in each pass. The threads that share the work are `step`
/// apart, and `add_up` their counts.
template <int Count, class AddUp>
ULAM_INLINE void find_ranks(const int* keys, unsigned first, unsigned end, unsigned step,
                            const unsigned* ranks, int (&found)[Count], AddUp add_up) {
    for (int& key : found) key = -0x7FFFFFFF - 1;
    for (unsigned bit = 1U << 31; bit != 0; bit /= 2) {
        int levels[Count];
        unsigned below[Count] = {};
        for (int j = 0; j < Count; ++j) levels[j] = static_cast<int>(found[j] + bit);
        for (Size i = first; i < end; i += step) {
            for (int j = 0; j < Count; ++j) below[j] += keys[i] < levels[j] ? 1 : 0;
        }
        add_up(below);
        for (int j = 0; j < Count; ++j) found[j] = below[j] < ranks[j] ? levels[j] : found[j];
    }
}

ULAM_INLINE void find_pfe(const Date& date, unsigned paths, Measured& result) {
    const int* keys = date.scratch;
    const auto exposure_of = [](int key) { return greater(number_of(flipped(key)), 0.0); };
    const unsigned each = paths / replicates;
    sync();
    for (unsigned r = crew(); r < replicates; r += crews) {
        int found[1];
        find_ranks(keys, r * each + lane(), (r + 1) * each, crew_size, &date.replicate_rank, found,
                   [](unsigned(&below)[1]) { below[0] = across_crew(below[0], Plus()); });
        if (lane() == 0) result.quantiles[r] = exposure_of(found[0]);
    }
    int found[3];
    find_ranks(keys, rank(), paths, team_size, date.ranks, found,
               [](unsigned(&below)[3]) { across_team(below, Plus()); });
    double around[2] = {};
    for (unsigned i = rank(); i < paths; i += team_size) {
        if (keys[i] < found[1] || keys[i] > found[2]) continue;
        const double residual = number_of(date.scratch[paths + i]);
        around[0] += residual * residual;
        around[1] += 1;
    }
    across_team(around, Plus());
    if (rank() != 0) return;
    result.pfe = exposure_of(found[0]);
    result.squares = around[0];
    result.neighbours = around[1];
}

ULAM_INLINE void measure(const Date& date, unsigned paths, Measured& result) {
    const unsigned each = paths / replicates;
    for (unsigned r = crew(); r < replicates; r += crews) {
        double sums[sum_count][2] = {};
        const auto count = [&](int sum, double amount, double residual) {
            sums[sum][0] += greater(amount, 0.0);
            sums[sum][1] += amount > 0 ? residual : 0;
        };
        for (unsigned i = r * each + lane(); i < (r + 1) * each; i += crew_size) {
            const Standing path(date, paths, i);
            const double growth = 1 / path.discount;
            ULAM_UNROLL
            for (int side = 0; side < 2; ++side) {
                const double residual = path.residual_of(side);
                const double exposed = path.owed(side) - date.cushion * path.discount;
                count(discounted_negative + side, -path.owed(side), -residual);
                count(discounted_positive + side, exposed, residual);
                count(positive + side, exposed * growth, residual * growth);
                if (side == 1) continue;
                count(negative, -path.owed(0) * growth, -residual * growth);
                if (!date.scratch) continue;
                date.scratch[i] = flipped(bits_of(exposed * growth));
                date.scratch[paths + i] = bits_of(residual * growth);
            }
            count(uncollateralised, path.values[0] * growth, path.residual * growth);
            sums[discounted_value][0] += path.values[0];
            sums[discounted_value][1] += path.residual;
        }
        ULAM_UNROLL
        for (int i = 0; i < 2 * sum_count; ++i) {
            const double sum = across_crew(sums[i / 2][i % 2], Plus());
            if (lane() == 0) result.sums[r][i / 2][i % 2] = sum;
        }
    }
    if (date.scratch) find_pfe(date, paths, result);
}

/// A threshold is taken for a fixed share of each path's value, so that the rows times their
/// weights add up to CVA. It is type B of Pykhtin and Rosen, "Pricing counterparty risk at the
/// trade level and CVA allocations" (2010).
ULAM_INLINE void allocate(const Date& date, unsigned paths, unsigned i) {
    const Standing path(date, paths, i);
    double of_value[2] = {};
    double of_call[2] = {};
    for (int side = 0; side < 2; ++side) {
        const double exposed = path.owed(side) - date.cushion * path.discount;
        if (!(exposed > 0)) continue;
        of_value[side] = date.losses[side] * exposed / path.owed(side);
        if (path.held[side] != 0)
            of_call[side] = -of_value[side] * path.held[side] / path.called[side];
    }
    const auto add_to = [&](int row, double weight) {
        if (row >= 0) date.weights[row * Size{paths} + i] += weight;
    };
    const double followed = date.follows_payments ? of_call[1] : 0;
    add_to(date.value, of_value[0] + of_value[1]);
    add_to(date.due, -of_value[1] - followed);
    add_to(date.called, of_call[0] + of_call[1]);
    if (date.follows_payments) {
        add_to(date.paid_since_call, -of_call[0] - of_call[1]);
    } else {
        add_to(date.called_due, -of_call[1]);
    }
    if (!date.weights_of_rates) return;
    const auto write = [&](gaussian::Part part, double weight) {
        date.weights_of_rates[part * Size{paths} + i] = static_cast<float>(weight);
    };
    write(gaussian::kept, of_value[0] + of_value[1]);
    write(gaussian::due, of_value[0] - followed);
    write(gaussian::called, of_call[0] + of_call[1]);
    write(gaussian::discount, 0);
}
