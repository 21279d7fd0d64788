// What both devices do to a tile of paths. Each includes this file inside a namespace that defines
// `Lanes`, `lane_count` and the functions on them, so it has no guard and includes nothing.

/// The functions below take a strip of a tile at a time: as many paths as registers hold. Their
/// `rows` point at the strip's first path.
constexpr int strip_parts = tile_paths / lane_count < 8 ? tile_paths / lane_count : 8;
constexpr int strip_paths = strip_parts * lane_count;

struct Strip {
    // Written out, since GCC does not compile an implicit constructor for NEON's target.
    ULAM_INLINE Strip() {}

    Lanes at[strip_parts];
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): its argument is a name that it declares.
#define ULAM_EACH_PART(i) ULAM_UNROLL for (int i = 0; (i) < strip_parts; ++(i))

ULAM_INLINE void fill(Strip& strip, float number) { ULAM_EACH_PART(i) strip.at[i] = splat(number); }

ULAM_INLINE void add_row(const float* row, float size, Strip& sum) {
    ULAM_EACH_PART(i) sum.at[i] = mul_add(splat(size), load(row, i), sum.at[i]);
}

ULAM_INLINE void store_row(const Strip& strip, float* row) {
    ULAM_EACH_PART(i) store(strip.at[i], row, i);
}

/// Turns the normals in the rows from `own` on into the node's states.
ULAM_INLINE void place_node(const Node& node, int states, const float* matrices, int own,
                            float* rows) {
    const float* left = rows + (node.left < 0 ? 0 : node.left) * tile_paths;
    const float* right = rows + (node.right < 0 ? 0 : node.right) * tile_paths;
    for (int state = states - 1; state >= 0; --state) {
        const float* of_normals = matrices + node.matrices + state * states;
        const float* of_left = of_normals + states * states;
        const float* of_change = of_left + states * states;
        Strip sum;
        fill(sum, 0);
        for (int other = 0; other < states; ++other) {
            const int row = other * tile_paths;
            if (of_normals[other] != 0)
                add_row(rows + own * tile_paths + row, of_normals[other], sum);
            if (node.left >= 0 && of_left[other] != 0) add_row(left + row, of_left[other], sum);
            if (of_change[other] == 0) continue;
            if (node.left < 0) {
                add_row(right + row, of_change[other], sum);
                continue;
            }
            ULAM_EACH_PART(i) {
                sum.at[i] = mul_add(splat(of_change[other]),
                                    load(right + row, i) - load(left + row, i), sum.at[i]);
            }
        }
        if (node.left >= 0) add_row(left + state * tile_paths, 1, sum);
        store_row(sum, rows + (own + state) * tile_paths);
    }
}

ULAM_INLINE void evaluate(const Form& form, const SetView& set, const float* rows, Strip& result) {
    fill(result, form.constant);
    for (unsigned j = 0; j < form.loadings; ++j) {
        const Loading loading = set.loadings[form.first_loading + j];
        add_row(rows + loading.row * tile_paths, loading.size, result);
    }
}

/// Writes a form that belongs to no set.
ULAM_INLINE void read_form(const Form& form, const Loading* loadings, const float* rows,
                           float* result) {
    SetView none = {};
    none.loadings = loadings;
    Strip found;
    evaluate(form, none, rows, found);
    store_row(found, result);
}

/// The cubic through the four cells around `position`, which is held within the table.
ULAM_INLINE Lanes interpolate(const float* cells, int nodes, Lanes position) {
    const Lanes one = splat(1);
    position = smaller(larger(position, one), splat(static_cast<float>(nodes - 2)));
    const Lanes whole = smaller(rounded_down(position), splat(static_cast<float>(nodes - 3)));
    const Lanes t = position - whole;
    const Lanes before = cell_at(cells - 1, whole);
    const Lanes left = cell_at(cells, whole);
    const Lanes right = cell_at(cells + 1, whole);
    const Lanes after = cell_at(cells + 2, whole);
    const Lanes bend = ((before - left) + (right - left)) * splat(0.5F);
    const Lanes twist = mul_add(splat(3), left - right, after - before) * splat(1.0F / 6);
    return mul_add(t, mul_add(t - one, mul_add(t + one, twist, bend), right - left), left);
}

ULAM_INLINE void look_up(const Lookup& lookup, const SetView& set, const float* rows,
                         Strip& result) {
    if (lookup.nodes == 0) return fill(result, 1);
    evaluate(lookup.argument, set, rows, result);
    if (lookup.nodes < 0) {
        ULAM_EACH_PART(i) result.at[i] = normal_below(result.at[i]);
        return;
    }
    const float* cells = set.cells + lookup.first_cell;
    ULAM_EACH_PART(i) result.at[i] = interpolate(cells, lookup.nodes, result.at[i]);
}

/// Writes the row of the set's gate at `place`.
ULAM_INLINE void decide(const Gate& gate, int place, const SetView& set, float* rows) {
    Strip days;
    fill(days, never);
    for (unsigned j = 0; j < gate.decisions; ++j) {
        const Decision& decision = set.decisions[gate.first_decision + j];
        Strip gain;
        look_up(decision.gain, set, rows, gain);
        ULAM_EACH_PART(i) {
            days.at[i] = smaller(days.at[i],
                                 if_above(gain.at[i], splat(0), splat(decision.day), splat(never)));
        }
    }
    store_row(days, rows + (set.gate_row + place) * tile_paths);
}

/// A term but for its weight.
ULAM_INLINE void unit_value(const Term& term, const SetView& set, const float* rows,
                            Strip& result) {
    evaluate(term.exponent, set, rows, result);
    ULAM_EACH_PART(i) result.at[i] = power_of_two(result.at[i]);
    if (term.factor < 0) return;
    const Factor& factor = set.factors[term.factor];
    Strip found;
    look_up(factor.lookup, set, rows, found);
    ULAM_EACH_PART(i) result.at[i] = result.at[i] * found.at[i];
    if (factor.gate < 0) return;
    const float* days = rows + (set.gate_row + factor.gate) * tile_paths;
    ULAM_EACH_PART(i) {
        const Lanes day = load(days, i);
        result.at[i] = if_above(day, splat(factor.until), splat(0),
                                if_above(day, splat(factor.after), result.at[i], splat(0)));
    }
}

ULAM_INLINE void add_up(const Item& item, int part, const SetView& set, const float* rows,
                        Strip& result) {
    Strip sum;
    fill(sum, 0);
    for (unsigned j = item.terms[part]; j < item.terms[part + 1]; ++j) {
        const Term term = set.terms[j];
        Strip unit;
        unit_value(term, set, rows, unit);
        ULAM_EACH_PART(i) sum.at[i] = mul_add(splat(term.weight), unit.at[i], sum.at[i]);
    }
    ULAM_EACH_PART(i) result.at[i] = sum.at[i];
}

ULAM_INLINE void pull_back(const Item& item, int part, const SetView& set, const float* rows,
                           const Strip& seed, float* adjoints) {
    for (unsigned j = item.terms[part]; j < item.terms[part + 1]; ++j) {
        Strip unit;
        unit_value(set.terms[j], set, rows, unit);
        Lanes sum = splat(0);
        ULAM_EACH_PART(i) sum = mul_add(seed.at[i], unit.at[i], sum);
        const float all = total(sum);
        if (is_first_lane()) adjoints[j] += all;
    }
}

/// Adds to the adjoints of an item's terms, from the strip's own `seeds` of its first part.
ULAM_INLINE void share_out(const Item& item, const SetView& set, const float* rows,
                           const float* seeds, unsigned paths, float* adjoints) {
    for (int part = 0; part < discount; ++part, seeds += paths) {
        Strip seed;
        ULAM_EACH_PART(i) seed.at[i] = load(seeds, i);
        pull_back(item, part, set, rows, seed, adjoints);
    }
}

/// Where the results of one item and one replicate go. All but `sums` may be null.
struct Outputs {
    double* sums;
    /// The strip's own exposures, and its own paths of the first part.
    float* exposures;
    float* parts;
    unsigned paths;
    /// Those of the set's terms.
    float* adjoints;
};

/// One side of a date's payments.
struct Owed {
    ULAM_INLINE Owed(const Item& item, Lanes value, Lanes call, Lanes factor)
        : called(call),
          unsecured(smaller(larger(call, splat(-item.own_threshold) * factor),
                            splat(item.their_threshold) * factor)),
          amount(value - (call - unsecured)),
          exposure(larger(amount - splat(item.cushion) * factor, splat(0))) {}

    Lanes called;
    /// The part of `called` that no collateral covers.
    Lanes unsecured;
    Lanes amount;
    Lanes exposure;
};

/// Adds the adjoints of one side's `Owed` to those of the parts.
ULAM_INLINE void seed_parts(const Item& item, int side, const Owed& owed, Lanes factor,
                            Adjoints kind, Lanes (&seeds)[part_count]) {
    const Lanes zero = splat(0);
    const Lanes held = owed.called - owed.unsecured;
    const Lanes size_held = larger(held, zero - held);
    Lanes loss = if_above(owed.exposure, zero, splat(item.losses[side]), zero);
    Lanes passed = zero;
    if (kind == Adjoints::allocation) {
        loss = loss * owed.exposure / if_above(owed.exposure, zero, owed.amount, splat(1));
        passed = loss * held / if_above(size_held, zero, owed.called, splat(1));
    } else {
        // With no thresholds the collateral follows the call, even where that is zero.
        const bool follows = item.their_threshold == 0 && item.own_threshold == 0;
        passed = follows ? loss : if_above(size_held, zero, loss, zero);
        seeds[discount] =
            seeds[discount] + passed * owed.unsecured / factor - loss * splat(item.cushion);
    }
    seeds[kept] = seeds[kept] + loss;
    seeds[due] = seeds[due] + (side == 0 ? loss : passed * splat(item.follows_payments));
    seeds[called] = seeds[called] - passed;
}

/// Values an item on a strip, and adds to its outputs.
ULAM_INLINE void measure(const Item& item, const SetView& set, const float* rows, Adjoints kind,
                         const Outputs& outputs) {
    Strip parts[part_count];
    ULAM_UNROLL
    for (int part = 0; part < part_count; ++part) {
        add_up(item, part, set, rows, parts[part]);
        if (outputs.parts) store_row(parts[part], outputs.parts + part * outputs.paths);
    }
    const Lanes zero = splat(0);
    Lanes sums[sum_count] = {zero, zero, zero, zero, zero, zero, zero, zero};
    ULAM_EACH_PART(i) {
        const Lanes factor = parts[discount].at[i];
        const Lanes growth = splat(1) / factor;
        const Lanes value = parts[kept].at[i] + parts[due].at[i];
        const Lanes call = parts[called].at[i];
        const Owed sides[2] = {{item, value, call, factor},
                               {item, parts[kept].at[i],
                                call - splat(item.follows_payments) * parts[due].at[i], factor}};
        Lanes seeds[part_count] = {zero, zero, zero, zero};
        ULAM_UNROLL
        for (int side = 0; side < 2; ++side) {
            const Owed& owed = sides[side];
            sums[discounted_positive + side] = sums[discounted_positive + side] + owed.exposure;
            sums[discounted_negative + side] =
                sums[discounted_negative + side] - smaller(owed.amount, zero);
            sums[positive + side] = mul_add(owed.exposure, growth, sums[positive + side]);
            if (outputs.adjoints) seed_parts(item, side, owed, factor, kind, seeds);
        }
        sums[negative] = sums[negative] - smaller(sides[0].amount, zero) * growth;
        // A maximum would hide a value that has overflowed.
        sums[uncollateralised] = mul_add(mul_add(value + call, zero, larger(value, zero)), growth,
                                         sums[uncollateralised]);
        if (outputs.exposures) store(sides[0].exposure * growth, outputs.exposures, i);
        ULAM_UNROLL
        for (int part = 0; part < part_count; ++part) parts[part].at[i] = seeds[part];
    }
    ULAM_UNROLL
    for (int sum = 0; sum < sum_count; ++sum) {
        const float all = total(sums[sum]);
        if (is_first_lane()) outputs.sums[sum] += all;
    }
    if (!outputs.adjoints || (item.losses[0] == 0 && item.losses[1] == 0)) return;
    ULAM_UNROLL
    for (int part = 0; part < part_count; ++part)
        pull_back(item, part, set, rows, parts[part], outputs.adjoints);
}

/// The exposure of this rank, from 1, among those of so many tiles. Floats that are not negative
/// rise with their bits, so each pass over them settles one bit.
ULAM_INLINE float ranked(const float* exposures, unsigned tiles, unsigned rank) {
    const auto may_reach = static_cast<float>(tiles * tile_paths - rank + 1);
    unsigned bits = 0;
    for (unsigned bit = 1U << 30; bit != 0; bit /= 2) {
        const Lanes level = splat(float_of_bits(bits | bit));
        Strip below;
        fill(below, 0);
        for (unsigned first = 0; first < tiles * tile_paths; first += strip_paths) {
            ULAM_EACH_PART(i) {
                below.at[i] =
                    below.at[i] + if_above(level, load(exposures + first, i), splat(1), splat(0));
            }
        }
        Lanes count = splat(0);
        ULAM_EACH_PART(i) count = count + below.at[i];
        if (static_cast<float>(tiles * tile_paths) - total(count) >= may_reach) bits |= bit;
    }
    return float_of_bits(bits);
}

#undef ULAM_EACH_PART
