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
    if (lookup.nodes == -2) {
        ULAM_EACH_PART(i) {
            // φ(x) = 2^(−x²·log₂e / 2) / √(2π).
            const Lanes power = result.at[i] * result.at[i] * splat(-0.72134752F);
            result.at[i] = power_of_two(larger(power, splat(-100))) * splat(0.39894228F);
        }
        return;
    }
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
    /// A row for the adjoint of each part, which a sweep will read.
    float* seeds;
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
    for (int part = 0; part < part_count; ++part) {
        if (outputs.seeds) store_row(parts[part], outputs.seeds + part * tile_paths);
        pull_back(item, part, set, rows, parts[part], outputs.adjoints);
    }
}

/// Adds to the `adjoints` of a step's later states what the terms that read them give.
ULAM_INLINE void take_uses(const Step& step, const SweepView& view, const SetView& set,
                           const float* rows, const float* seeds, Strip* adjoints) {
    constexpr float log_of_two = 0.69314718F;
    for (unsigned j = 0; j < step.uses; ++j) {
        const Use use = view.uses[step.first_use + j];
        const Term term = set.terms[use.term];
        Strip slope;
        unit_value(term, set, rows, slope);
        ULAM_EACH_PART(i) slope.at[i] = slope.at[i] * load(seeds + use.part * tile_paths, i);
        for (unsigned k = 0; k < term.exponent.loadings; ++k) {
            const Loading loading = set.loadings[term.exponent.first_loading + k];
            const int state = loading.row - step.later;
            if (state < 0 || state >= view.states) continue;
            const Lanes size = splat(log_of_two * term.weight * loading.size);
            ULAM_EACH_PART(i)
            adjoints[state].at[i] = mul_add(size, slope.at[i], adjoints[state].at[i]);
        }
    }
}

/// A state at the start of a step, and what it gains in it.
ULAM_INLINE void read_change(const Step& step, int state, const float* rows, Strip& start,
                             Strip& gain) {
    ULAM_EACH_PART(i) {
        start.at[i] =
            step.earlier < 0 ? splat(0) : load(rows + (step.earlier + state) * tile_paths, i);
        gain.at[i] = load(rows + (step.later + state) * tile_paths, i) - start.at[i];
    }
}

/// Adds ∫Kᵢ dYⱼ over a step to the `sums` of each i ≥ j. At a time u before its end,
/// Kᵢ = x̄ᵢ + (Īᵢ − aᵢ·x̄ᵢ)·Bᵢ(u), and the states give ∫dYⱼ = Δxⱼ + aⱼ·ΔIⱼ and ∫Bⱼ dYⱼ = ΔIⱼ − Bⱼ·xⱼ.
/// Bⱼ stands in for Bᵢ.
ULAM_INLINE void add_noise(const Step& step, int j, float span, const SweepView& view,
                           const float* rows, const Strip* adjoints, Lanes* sums) {
    const Driver source = view.drivers[j];
    Strip start;
    Strip noise;
    Strip area;
    read_change(step, source.state, rows, start, noise);
    fill(area, 0);
    if (source.integral >= 0) {
        Strip level;
        read_change(step, source.integral, rows, level, area);
        ULAM_EACH_PART(i) {
            noise.at[i] = mul_add(splat(source.mean_reversion), area.at[i], noise.at[i]);
            area.at[i] = mul_add(splat(-span), start.at[i], area.at[i]);
        }
    }
    for (int row = j; row < view.driver_count; ++row) {
        const Driver own = view.drivers[row];
        Lanes sum = splat(0);
        ULAM_EACH_PART(i) {
            const Lanes adjoint = adjoints[own.state].at[i];
            sum = mul_add(adjoint, noise.at[i], sum);
            if (own.integral < 0) continue;
            sum =
                mul_add(mul_add(splat(-own.mean_reversion), adjoint, adjoints[own.integral].at[i]),
                        area.at[i], sum);
        }
        sums[row * (row + 1) / 2 + j] = sums[row * (row + 1) / 2 + j] + sum;
    }
}

/// Adds each state's adjoint times each state up to it, to the `results`.
ULAM_INLINE void add_products(const Strip* adjoints, int states, const float* rows,
                              float* results) {
    for (int own = 0; own < states; ++own) {
        for (int other = 0; other <= own; ++other, ++results) {
            Lanes sum = splat(0);
            ULAM_EACH_PART(i)
            sum = mul_add(adjoints[own].at[i], load(rows + other * tile_paths, i), sum);
            const float all = total(sum);
            if (is_first_lane()) *results += all;
        }
    }
}

/// Runs a sweep on a strip. `seeds` and `results` are the set's first.
template <int MostDrivers>
ULAM_INLINE void sweep_back(const Sweep& sweep, const SweepView& view, const SetView& set,
                            const float* rows, const float* seeds, float* results) {
    Strip adjoints[2 * MostDrivers];
    Lanes sums[MostDrivers * (MostDrivers + 1) / 2];
    const int pairs = view.driver_count * (view.driver_count + 1) / 2;
    for (int state = 0; state < view.states; ++state) fill(adjoints[state], 0);
    for (int pair = 0; pair < pairs; ++pair) sums[pair] = splat(0);
    for (unsigned place = sweep.first_step; place < sweep.first_step + sweep.steps; ++place) {
        const Step step = view.steps[place];
        take_uses(step, view, set, rows, seeds, adjoints);
        for (int j = 0; j < view.driver_count; ++j) {
            const float span = view.spans[place * view.driver_count + j];
            add_noise(step, j, span, view, rows, adjoints, sums);
            // No later j reads this driver's adjoint, so it can go back to the step's start.
            const Driver own = view.drivers[j];
            if (own.integral < 0) continue;
            ULAM_EACH_PART(i) {
                Lanes& adjoint = adjoints[own.state].at[i];
                adjoint = mul_add(
                    splat(span),
                    mul_add(splat(-own.mean_reversion), adjoint, adjoints[own.integral].at[i]),
                    adjoint);
            }
        }
        for (int pair = 0; pair < pairs && step.sums >= 0; ++pair) {
            const float all = total(sums[pair]);
            if (is_first_lane()) results[step.sums + pair] += all;
            sums[pair] = splat(0);
        }
    }
    const int end = view.steps[sweep.first_step + sweep.steps - 1].earlier;
    if (end >= 0)
        add_products(adjoints, view.states, rows + end * tile_paths, results + sweep.end_sums);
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
