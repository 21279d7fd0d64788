// Estimates what a path goes on to pay, given its state. Paths are split by their flags, and then
// again and again across the direction in which a plane fits worst. Each bundle gets a plane and
// one square, held within the payments of its paths: so an option is never worth less than nothing,
// nor a dead trade anything. See S. Jain and C. Oosterlee, "The stochastic grid bundling method"
// (2015); the hedge is that of engine/device/regression.hpp.
//
// Marks go from the last to the first. A path's residual is what it goes on to pay, less its value
// and the gains of the hedges, which leave its mean alone and take most of its noise. Its target is
// its value at the next mark, what it pays until then, and a share of its residual there.
//
// It follows survey-inl.hpp.

/// Paths that are enough to choose a direction. `Bench::bends` count them in 12 bits.
constexpr unsigned scouting_paths = 2048;
constexpr unsigned paths_a_column = 24;
/// Features often span one another, and then share the work.
constexpr double least_ridge = 1e-6;

/// The share of a path's residual in its target. All of it would give each mark's fit the noise of
/// the whole life, which a margin period's move then takes for exposure. None would let the fits'
/// own errors add up from mark to mark.
constexpr float heeded_residual = 0.05F;

struct alignas(16) Four {
    float at[4];
};

/// The bundles that one has been split into, if any.
struct Children {
    int count = 0;
    Bundle at[2] = {};
};

class Bundler {
public:
    ULAM_INLINE Bundler(const Fit& fit, const Bundle& bundle, unsigned paths, Bench& bench)
        : fit_(fit),
          survey_(fit.surveys[bundle.mark]),
          bundle_(bundle),
          paths_(paths),
          bench_(bench),
          features_(survey_.features),
          moves_(fit.moves()),
          fours_(fit.record_floats(features_) / 4),
          entries_(in_device(fit.entries) + Size{paths} * bundle.side + bundle.first),
          records_(reinterpret_cast<Four*>(in_device(fit.records))) {}

    ULAM_INLINE Children take_step() {
        if (bundle_.step == Bundle::Step::gather) {
            gather();
            return {};
        }
        Test test;
        Tally tally;
        if (bundle_.step == Bundle::Step::split_by_flags) {
            const Sides all = sides_of(0);
            if (all.is_settled(0, bundle_.count)) {
                settle(all.lowest(0));
                return {};
            }
            if (bundle_.unit == 0) bundle_.unit = 1 / greater(all.ends[1] - all.lowest(0), 1e-30F);
            test.flag = flag_to_split(all.flags[0] & all.flags[1]);
            if (test.flag == 0) bundle_.step = Bundle::Step::split_by_features;
        }
        if (test.flag != 0) {
            tally = count_firsts(test);
        } else if (bundle_.count <= survey_.largest || !find_cut(test, tally)) {
            fit_plane();
            return {};
        }
        return part(test, tally);
    }

private:
    /// The columns after a record's features and moves.
    ULAM_INLINE int target() const { return features_ + moves_; }
    ULAM_INLINE int constant() const { return target() + 1; }
    ULAM_INLINE int square() const { return target() + 2; }
    ULAM_INLINE int tilted_move(int move) const { return target() + 3 + move; }

    ULAM_INLINE Four* record_of(unsigned path) const { return records_ + Size{path} * fours_; }
    ULAM_INLINE float slot_of(unsigned path, int slot) const {
        return reinterpret_cast<const float*>(record_of(path))[slot];
    }
    ULAM_INLINE float* fitted(int part) const {
        return fitted_row(fit_, bundle_.mark, part, paths_);
    }

    /// A bundle's paths are far apart, so each path's numbers are put side by side.
    ULAM_INLINE void gather() const {
        const int mark = bundle_.mark;
        const float* const now = row_of(fit_, mark, 0, paths_);
        const float* const next = row_of(fit_, mark + 1, 0, paths_);
        const float* const in_all = row_of(fit_, fit_.marks - 1, paid, paths_);
        const float* const later = fitted_row(fit_, mark + 1, value, paths_);
        const float* const densities = fit_.density ? fit_.density + Size{paths_} * mark : nullptr;
        const unsigned flags = survey_.flags;
        // Today's value is the mean of what the paths pay.
        const float heeded = mark == 0 ? 1 : heeded_residual;
        for (unsigned i = rank(); i < bundle_.count; i += team_size) {
            const unsigned path = bundle_.first + i;
            const float density = densities ? densities[paths_ + path] / densities[path] : 1;
            const float worth = later[path] + (next[path] - now[path]);
            const float aim = (worth + heeded * later[paths_ + path]) * density;
            Entry entry = {path, 0, 0, in_all[path] - now[path]};
            const auto number_of = [&](int slot) {
                if (slot < features_) {
                    const float feature = cleaned(now[Size{paths_} * survey_.outputs[slot] + path]);
                    entry.flags |= feature != 0 ? 1U << slot : 0;
                    return feature * survey_.scales[slot];
                }
                if (slot >= target()) return slot == target() ? aim : 0;
                // The density's own move hedges the noise that it adds.
                if (slot == features_ + fit_.martingales) return density - 1;
                const Size place = Size{paths_} * (martingale + slot - features_) + path;
                return (next[place] - now[place]) * (fit_.weighs_moves ? density : 1);
            };
            for (int four = 0; four < fours_; ++four) {
                Four numbers;
                ULAM_UNROLL
                for (int k = 0; k < 4; ++k) numbers.at[k] = number_of(4 * four + k);
                if (four == 0) entry.along = numbers.at[0];
                record_of(path)[four] = numbers;
            }
            entry.flags &= flags;
            entries_[i] = entry;
            fitted(value)[path] = 0;
            fitted(residual)[path] = (worth + later[paths_ + path]) * density;
        }
    }

    /// Calls `visit(entry, place)` on the first `count`. Loads go a few at a time, to overlap.
    template <class Visit>
    ULAM_INLINE void for_entries(unsigned count, Visit visit) const {
        constexpr unsigned ahead = 4;
        for (unsigned first = rank(); first < count; first += ahead * team_size) {
            Entry own[ahead];
            ULAM_UNROLL
            for (unsigned k = 0; k < ahead; ++k)
                own[k] = entries_[lesser(first + k * team_size, count - 1)];
            ULAM_UNROLL
            for (unsigned k = 0; k < ahead; ++k) {
                if (first + k * team_size < count) visit(own[k], first + k * team_size);
            }
        }
    }

    /// The same, for a `visit` that reads the entry's record, which is fetched two turns early.
    template <class Visit>
    ULAM_INLINE void for_records(unsigned count, Visit visit) const {
        const auto entry_at = [&](unsigned i) { return entries_[lesser(i, count - 1)]; };
        Entry now = entry_at(rank());
        Entry next = entry_at(rank() + team_size);
        Entry later = entry_at(rank() + 2 * team_size);
        fetch_record(next.path);
        ULAM_ONCE
        for (unsigned i = rank(); i < count; i += team_size) {
            const Entry last = entry_at(i + 3 * team_size);
            fetch_record(later.path);
            visit(now, i);
            now = next;
            next = later;
            later = last;
        }
    }

    ULAM_INLINE void fetch_record(unsigned path) const {
        fetch_early(record_of(path), record_of(path) + fours_ - 1);
    }

    /// The paths on which a flag is 0, and the others.
    struct Sides {
        ULAM_INLINE float lowest(int side) const { return -ends[2 * side]; }
        /// A few paths that pay the same may do so by chance.
        ULAM_INLINE bool is_settled(int side, unsigned paths) const {
            return lowest(side) == ends[2 * side + 1] && (lowest(side) == 0 || paths >= 8);
        }

        /// Of each side's payments: minus the lowest, and the highest.
        float ends[4] = {-huge, -huge, -huge, -huge};
        /// The flags that some path has, and those that some path lacks.
        unsigned flags[2] = {};
        unsigned zeros = 0;
    };

    ULAM_INLINE Sides sides_of(unsigned flag) const {
        Sides sides;
        for_entries(bundle_.count, [&](const Entry& entry, unsigned) {
            const bool is_zero = (entry.flags & flag) == 0;
            sides.ends[0] = greater(sides.ends[0], is_zero ? -entry.payment : -huge);
            sides.ends[1] = greater(sides.ends[1], is_zero ? entry.payment : -huge);
            sides.ends[2] = greater(sides.ends[2], is_zero ? -huge : -entry.payment);
            sides.ends[3] = greater(sides.ends[3], is_zero ? -huge : entry.payment);
            sides.flags[0] |= entry.flags;
            sides.flags[1] |= ~entry.flags;
            sides.zeros += is_zero ? 1 : 0;
        });
        across_team(sides.ends, Highest());
        if (flag == 0) across_team(sides.flags, Either());
        if (flag != 0) sides.zeros = team_sum(sides.zeros);
        return sides;
    }

    ULAM_INLINE bool is_lopsided(unsigned firsts) const {
        return lesser(firsts, bundle_.count - firsts) < survey_.largest / most_lopsided;
    }

    /// First one that ends the trade, however few paths it ends it on. It is 0 if none will do.
    ULAM_INLINE unsigned flag_to_split(unsigned varying) const {
        unsigned even = 0;
        for (; varying != 0; varying &= varying - 1) {
            const unsigned flag = varying & (0U - varying);
            const Sides sides = sides_of(flag);
            if (sides.is_settled(0, sides.zeros) ||
                sides.is_settled(1, bundle_.count - sides.zeros))
                return flag;
            if (even == 0 && !is_lopsided(sides.zeros)) even = flag;
        }
        return even;
    }

    ULAM_INLINE void settle(float payment) const {
        if (payment == 0) return;
        for_entries(bundle_.count, [&](const Entry& entry, unsigned) {
            fitted(value)[entry.path] = payment;
            fitted(residual)[entry.path] -= payment;
        });
    }

    /// A path goes first if its `flag` is 0, or without one if it is below the `cut`.
    struct Test {
        ULAM_INLINE bool operator()(const Entry& entry) const {
            return flag != 0 ? (entry.flags & flag) == 0 : entry.along < cut;
        }

        unsigned flag = 0;
        float cut = 0;
    };
    /// Each crew takes a stretch of the entries.
    struct Tally {
        unsigned begin = 0;
        unsigned end = 0;
        /// Those that go first: before the stretch, and in all.
        unsigned before = 0;
        unsigned firsts = 0;
    };

    ULAM_INLINE Tally count_firsts(const Test& test) const {
        const unsigned stretch = (bundle_.count + team_size - 1) / team_size * crew_size;
        Tally tally;
        tally.begin = lesser(crew() * stretch, bundle_.count);
        tally.end = lesser(tally.begin + stretch, bundle_.count);
        unsigned own = 0;
        sync();
        ULAM_UNROLL
        for (unsigned i = tally.begin + lane(); i < tally.end; i += crew_size)
            own += test(entries_[i]) ? 1 : 0;
        own = across_crew(own, Plus());
        if (lane() == 0) bench_.firsts[crew()] = own;
        sync();
        for (int other = 0; other < crews; ++other) {
            tally.before += other < crew() ? bench_.firsts[other] : 0;
            tally.firsts += bench_.firsts[other];
        }
        return tally;
    }

    /// Moves the entries to the other side, those that go first ahead, and each part in its order.
    ULAM_INLINE Children part(const Test& test, const Tally& tally) const {
        constexpr unsigned ahead = crew_size > 1 ? 4 : 1;
        const auto side = static_cast<unsigned char>(1 - bundle_.side);
        Entry* const to = in_device(fit_.entries) + Size{paths_} * side + bundle_.first;
        unsigned next_first = tally.before;
        unsigned next_other = tally.firsts + tally.begin - tally.before;
        for (unsigned first = tally.begin; first < tally.end; first += ahead * crew_size) {
            Entry own[ahead];
            ULAM_UNROLL
            for (unsigned k = 0; k < ahead; ++k)
                own[k] = entries_[lesser(first + k * crew_size + lane(), tally.end - 1)];
            ULAM_UNROLL
            for (unsigned k = 0; k < ahead; ++k) {
                const bool is_there = first + k * crew_size + lane() < tally.end;
                const bool goes_first = is_there && test(own[k]);
                const unsigned all = votes(goes_first);
                const unsigned lower_firsts = bits_in(all & ((1U << lane()) - 1));
                if (is_there)
                    to[goes_first ? next_first + lower_firsts
                                  : next_other + lane() - lower_firsts] = own[k];
                next_first += bits_in(all);
                next_other += crew_size - bits_in(all);
            }
        }
        Children children = {2, {bundle_, bundle_}};
        children.at[0].side = children.at[1].side = side;
        children.at[0].count = tally.firsts;
        children.at[1].first += tally.firsts;
        children.at[1].count -= tally.firsts;
        return children;
    }

    /// Each slot's origin is the median of three paths, so that it is seldom an outlier.
    ULAM_INLINE void set_origins(unsigned count) const {
        sync();
        for (int slot = rank(); slot < 4 * fours_; slot += team_size) {
            const float a = slot_of(entries_[0].path, slot);
            const float b = slot_of(entries_[count / 2].path, slot);
            const float c = slot_of(entries_[count - 1].path, slot);
            bench_.origins[slot] =
                slot >= features_ && slot < target() ? 0 : clamped(c, lesser(a, b), greater(a, b));
        }
    }

    /// Writes a path's slots and the constant as a row of the tile. The entry at `soon` is next.
    ULAM_INLINE void fill(unsigned path, unsigned soon, float* to, int pitch) const {
        if (soon < bundle_.count) fetch_record(entries_[soon].path);
        const Four* record = record_of(path);
        for (int four = 0; four < fours_; ++four) {
            const Four numbers = record[four];
            ULAM_UNROLL
            for (int k = 0; k < 4; ++k)
                to[(4 * four + k) * pitch] = numbers.at[k] - bench_.origins[4 * four + k];
        }
        to[target() * pitch] *= bundle_.unit;
        to[constant() * pitch] = 1;
    }
    static constexpr unsigned fill_lead = team_size > 1 ? team_size : 8;

    /// Σ weight·(number − origin) over a path's slots.
    ULAM_INLINE float dot(unsigned path, const float* weights) const {
        const Four* record = record_of(path);
        float sums[4] = {};
        for (int four = 0; four < fours_; ++four) {
            const Four numbers = record[four];
            ULAM_UNROLL
            for (int k = 0; k < 4; ++k)
                sums[k] += weights[4 * four + k] * (numbers.at[k] - bench_.origins[4 * four + k]);
        }
        return (sums[0] + sums[2]) + (sums[1] + sums[3]);
    }

    /// Starts `Bench::fitted` with the constant and the features that differ by more than rounding.
    /// `product(i, j)` is over `count` paths. One thread calls it.
    template <class Product>
    ULAM_INLINE void choose_features(double count, int most, Product product) const {
        bench_.count = 0;
        choose(constant(), 0);
        for (int i = 0; i < features_ && bench_.count < most; ++i) {
            const double sum = product(i, constant());
            const double level = 1e-6 * (bench_.origins[i] * count + sum);
            // Each is its mean or variance times a power of `count`.
            const double variance = product(i, i) * count - sum * sum;
            if (variance > level * level + 1e-6 * sum * sum + 1e-30)
                choose(i, least_ridge * variance / count);
        }
    }

    ULAM_INLINE void choose(int column, double ridge) const {
        bench_.fitted[bench_.count] = column;
        bench_.ridges[bench_.count++] = ridge;
    }

    /// Without volatility, a martingale moves only by rounding.
    ULAM_INLINE void choose_move(int column, double squares, double count, double ridge) const {
        choose(column, squares > 1e-12 * count ? ridge * squares : 1e200);
    }

    /// The direction in which a plane fits worst: a slot, or `sloped` for `Bench::weights[0]`.
    static constexpr int sloped = -1;
    static constexpr int no_direction = -2;

    ULAM_INLINE int worst_direction() const {
        if (features_ == 1) return 0;
        const unsigned count = lesser(bundle_.count, scouting_paths);
        const double* products = bench_.products[0];
        set_origins(count);
        multiply(count, constant() + 1, bench_, bench_.products[0],
                 [&](unsigned i, float* to, int pitch) {
                     fill(entries_[i].path, i + fill_lead, to, pitch);
                 });
        if (rank() == 0) {
            choose_features(count, most_columns,
                            [&](int i, int j) { return products[lower(i, j)]; });
            bench_.planar = bench_.count;
            for (int i = features_; i < target(); ++i)
                choose_move(i, products[lower(i, i)], count, least_ridge);
        }
        sync();
        if (bench_.planar <= 2) return bench_.planar == 1 ? no_direction : bench_.fitted[1];
        const double left = solve(bench_, products, bench_.count, target(), bench_.solutions[0]);
        // Less than this is the products' rounding.
        const double noise = greater(left, 1e-6 * products[lower(target(), target())]) / count;
        const bool has_slope = ready_bins(count, noise);
        count_bends(count, noise);

        // The plane's own slope is the default. A feature must beat it by more than noise would.
        int best = 0;
        float most = has_slope ? bench_.scales[0] + 10 : -1;
        for (int i = 1; i < bench_.planar; ++i) {
            if (!(bench_.scales[i] > most)) continue;
            most = bench_.scales[i];
            best = i;
        }
        return best == 0 ? sloped : bench_.fitted[best];
    }

    /// Residuals are counted in this share of their deviation, so that their sums fit in 20 bits.
    static constexpr float residual_units = 128;

    /// Sets the weights of the plane's slope and of the residual, and for the slope and then each
    /// feature what takes it to its bin. Returns whether the slope is anything.
    ULAM_INLINE bool ready_bins(double count, double noise) const {
        const double* products = bench_.products[0];
        const double* slopes = bench_.solutions[0];
        const auto mean_of = [&](int i) { return products[lower(i, constant())] / count; };
        const auto covariance = [&](int i, int j) {
            return products[lower(i, j)] / count - mean_of(i) * mean_of(j);
        };
        const auto set_bins = [&](int place, double mean, double variance) {
            const double scale = variance > 1e-60 ? 2.5 / sqrt(variance) : 0;
            bench_.scales[place] = static_cast<float>(scale);
            bench_.shifts[place] = static_cast<float>(bins / 2.0 - mean * scale);
        };
        const double unit = noise > 0 ? residual_units / sqrt(noise) : 0;
        double slope[2] = {};
        for (int i = rank(); i < 4 * fours_; i += team_size) {
            bench_.weights[0][i] = i < features_ ? static_cast<float>(slopes[i]) : 0;
            bench_.weights[1][i] = static_cast<float>(unit * (i < target()    ? -slopes[i]
                                                              : i == target() ? bundle_.unit
                                                                              : 0));
            if (i >= features_) continue;
            slope[0] += slopes[i] * mean_of(i);
            for (int j = 0; j < features_; ++j)
                slope[1] += slopes[i] * slopes[j] * covariance(i, j);
        }
        across_team(slope, Plus());
        for (int i = rank(); i < bench_.planar; i += team_size) {
            const int slot = bench_.fitted[i];
            set_bins(i, i == 0 ? slope[0] : mean_of(slot),
                     i == 0 ? slope[1] : covariance(slot, slot));
            for (int& sum : bench_.bends[i]) sum = 0;
        }
        sync();
        return slope[1] > 1e-60;
    }

    /// Leaves in `Bench::scales` the squares that steps along each direction would take off the
    /// residuals, in units of one's variance.
    ULAM_INLINE void count_bends(unsigned count, double noise) const {
        const auto intercept = static_cast<float>(
            noise > 0 ? bench_.solutions[0][constant()] * residual_units / sqrt(noise) : 0);
        const int planar = bench_.planar;
        for_records(count, [&](const Entry& entry, unsigned) {
            const float miss = clamped(dot(entry.path, bench_.weights[1]) - intercept, -8e3F, 8e3F);
            const int counted = static_cast<int>(miss) * 4096 + 1;
            const auto add_to_bin = [&](int i, float place) {
                const float bin =
                    clamped(place * bench_.scales[i] + bench_.shifts[i], 0.0F, bins - 1.0F);
                add_at_once(bench_.bends[i][static_cast<int>(bin)], counted);
            };
            add_to_bin(0, dot(entry.path, bench_.weights[0]));
            for (int i = 1; i < planar; ++i) {
                const int slot = bench_.fitted[i];
                add_to_bin(i, slot_of(entry.path, slot) - bench_.origins[slot]);
            }
        });
        sync();
        for (int i = rank(); i < planar; i += team_size) {
            float squares = 0;
            for (const int bin : bench_.bends[i]) {
                const float sum = static_cast<float>(bin >> 12) / residual_units;
                // A lone path in a bin is noise.
                squares += sum * sum / static_cast<float>((bin & 4095) + 8);
            }
            bench_.scales[i] = squares;
        }
        sync();
    }

    /// The mean leaves smaller bundles in the tails than the median would, and PFE is read there.
    /// Where outliers carry it off, it is taken again without them. Returns false if no cut will
    /// do.
    ULAM_INLINE bool find_cut(Test& test, Tally& tally) const {
        const int direction = worst_direction();
        if (direction == no_direction) return false;
        double sums[2] = {};
        const auto place = [&](float along, unsigned i) {
            entries_[i].along = along;
            sums[0] += along;
            sums[1] += 1;
        };
        if (direction == sloped) {
            for_records(bundle_.count, [&](const Entry& entry, unsigned i) {
                place(dot(entry.path, bench_.weights[0]), i);
            });
        } else if (features_ == 1) {
            for_entries(bundle_.count,
                        [&](const Entry& entry, unsigned i) { place(entry.along, i); });
        } else {
            for_records(bundle_.count, [&](const Entry& entry, unsigned i) {
                place(slot_of(entry.path, direction), i);
            });
        }
        float lowest = -huge;
        float highest = huge;
        ULAM_ONCE
        for (int attempt = 0; attempt < 4; ++attempt) {
            across_team(sums, Plus());
            test.cut = static_cast<float>(sums[0] / greater(sums[1], 1.0));
            tally = count_firsts(test);
            if (!is_lopsided(tally.firsts)) return true;
            (2 * tally.firsts < bundle_.count ? lowest : highest) = test.cut;
            sums[0] = sums[1] = 0;
            for_entries(bundle_.count, [&](const Entry& entry, unsigned) {
                if (entry.along < lowest || entry.along >= highest) return;
                sums[0] += entry.along;
                sums[1] += 1;
            });
        }
        return false;
    }

    /// A bundle that is split no further.
    struct Leaf {
        ULAM_INLINE float standard(const Entry& entry) const {
            return (entry.along - mean) * scale;
        }

        /// Minus the lowest payment, and the highest.
        float ends[2] = {-huge, -huge};
        /// Its entries among the first half of all the paths.
        unsigned half = 0;
        /// Of `Entry::along`: the mean, and one over the deviation.
        float mean = 0;
        float scale = 0;
    };

    ULAM_INLINE Leaf describe() const {
        Leaf leaf;
        sync();
        const double origin = entries_[0].along;
        double sums[3] = {};
        for_entries(bundle_.count, [&](const Entry& entry, unsigned) {
            leaf.ends[0] = greater(leaf.ends[0], -entry.payment);
            leaf.ends[1] = greater(leaf.ends[1], entry.payment);
            const double along = entry.along - origin;
            sums[0] += along;
            sums[1] += along * along;
            sums[2] += entry.path < paths_ / 2 ? 1 : 0;
        });
        across_team(leaf.ends, Highest());
        across_team(sums, Plus());
        const double mean = sums[0] / bundle_.count;
        const double deviation = sqrt(greater(sums[1] / bundle_.count - mean * mean, 0.0));
        leaf.half = static_cast<unsigned>(sums[2]);
        leaf.mean = static_cast<float>(origin + mean);
        if (deviation > 1e-6 * fabs(origin + mean) + 1e-30)
            leaf.scale = static_cast<float>(1 / deviation);
        return leaf;
    }

    static ULAM_INLINE float tilt_of(float standard) { return clamped(standard, -2.5F, 2.5F); }

    /// `Bench::planar` counts the columns that make the value. The rest are its hedge.
    ULAM_INLINE void choose_columns() const {
        const double count = bundle_.count;
        const auto most = static_cast<int>(bundle_.count / paths_a_column);
        const auto product = [&](int i, int j) {
            return bench_.products[0][lower(i, j)] + bench_.products[1][lower(i, j)];
        };
        choose_features(count, most, product);
        if (bench_.count < most) choose(square(), least_ridge * count);
        bench_.planar = bench_.count;
        // Columns that one half cannot tell apart would get ratios that are wild in the other.
        for (int tilted = 0; tilted < 2 && bench_.count + moves_ <= most; ++tilted) {
            for (int move = 0; move < moves_; ++move) {
                const int column = tilted ? tilted_move(move) : features_ + move;
                choose_move(column, product(column, column), count, tilted ? 2e-2 : 1e-4);
            }
        }
    }

    /// A hedge that had seen a path's own move would bias it, so each half uses the other's. This
    /// leaves the hedges in `Bench::solutions`, by the half that uses them, and in the first of
    /// `Bench::products` those of all the paths, with the target hedged.
    ULAM_INLINE void fit_hedges(unsigned half) const {
        const int count = bench_.count;
        const bool has_enough = lesser(half, bundle_.count - half) >= 4U * count;
        ULAM_ONCE
        for (int own = 0; own < 2; ++own) {
            double* hedge = bench_.solutions[1 - own];
            if (has_enough) {
                solve(bench_, bench_.products[own], count, target(), hedge);
            } else {
                for (int i = rank(); i < most_columns; i += team_size) hedge[i] = 0;
            }
        }
        sync();
        for (int i = crew(); i < bench_.planar; i += crews) {
            const int column = bench_.fitted[i];
            for (int j = lane(); j <= i; j += crew_size) {
                const int place = lower(column, bench_.fitted[j]);
                bench_.products[0][place] += bench_.products[1][place];
            }
            if (lane() != 0) continue;
            double sum = 0;
            for (int own = 0; own < 2; ++own) {
                sum += bench_.products[own][lower(column, target())];
                for (int j = bench_.planar; j < count; ++j)
                    sum -= bench_.solutions[own][bench_.fitted[j]] *
                           bench_.products[own][lower(column, bench_.fitted[j])];
            }
            bench_.products[0][lower(column, target())] = sum;
        }
    }

    ULAM_INLINE void fit_plane() const {
        const Leaf leaf = describe();
        if (-leaf.ends[0] == leaf.ends[1]) return settle(leaf.ends[1]);
        set_origins(bundle_.count);
        ULAM_ONCE
        for (int own = 0; own < 2; ++own) {
            const unsigned first = own == 0 ? 0 : leaf.half;
            const auto fill_all = [&](unsigned i, float* to, int pitch) {
                const Entry entry = entries_[first + i];
                fill(entry.path, first + i + fill_lead, to, pitch);
                const float along = leaf.standard(entry);
                to[square() * pitch] = along * along;
                for (int move = 0; move < moves_; ++move)
                    to[tilted_move(move) * pitch] = to[(features_ + move) * pitch] * tilt_of(along);
            };
            multiply((own == 0 ? leaf.half : bundle_.count) - first, tilted_move(moves_), bench_,
                     bench_.products[own], fill_all);
        }
        if (rank() == 0) choose_columns();
        sync();
        fit_hedges(leaf.half);
        // The second half's products are spent.
        double* const plane = bench_.products[1];
        solve(bench_, bench_.products[0], bench_.planar, target(), plane);

        const double size = 1.0 / bundle_.unit;
        float* const hedges = bench_.tile;
        for (int i = rank(); i < 4 * fours_; i += team_size)
            bench_.weights[0][i] = i < features_ ? static_cast<float>(plane[i]) : 0;
        for (int i = rank(); i < 2 * moves_; i += team_size) {
            const double* hedge = bench_.solutions[i / moves_];
            hedges[2 * i] = static_cast<float>(hedge[features_ + i % moves_]);
            hedges[2 * i + 1] = static_cast<float>(hedge[tilted_move(i % moves_)]);
        }
        sync();
        const double level = bench_.origins[target()] + plane[constant()] * size;
        const auto bend = static_cast<float>(plane[square()]);
        for_records(bundle_.count, [&](const Entry& entry, unsigned i) {
            const float along = leaf.standard(entry);
            const float* hedge = hedges + (i < leaf.half ? 0 : 2 * moves_);
            float gain = 0;
            for (int move = 0; move < moves_; ++move)
                gain += (hedge[2 * move] + hedge[2 * move + 1] * tilt_of(along)) *
                        slot_of(entry.path, features_ + move);
            const float above = dot(entry.path, bench_.weights[0]) + bend * along * along;
            const float worth =
                clamped(static_cast<float>(level + above * size), -leaf.ends[0], leaf.ends[1]);
            fitted(value)[entry.path] = worth;
            fitted(residual)[entry.path] -= static_cast<float>(worth + gain * size);
        });
    }

    const Fit& fit_;
    const Survey& survey_;
    Bundle bundle_;
    unsigned paths_;
    Bench& bench_;
    int features_;
    int moves_;
    int fours_;
    Entry* entries_;
    Four* records_;
};
