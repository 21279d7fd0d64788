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
// It follows scout-inl.hpp and plane-inl.hpp.

/// The share of a path's residual in its target. All of it would give each mark's fit the noise of
/// the whole life, which a margin period's move then takes for exposure. None would let the fits'
/// own errors add up from mark to mark.
constexpr float heeded_residual = 0.05F;

/// The bundles that one has been split into, if any.
struct Children {
    int count = 0;
    Bundle at[2] = {};
};

class Bundler : BundleWork {
public:
    using BundleWork::BundleWork;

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
            Plane(*this).fit();
            return {};
        }
        return part(test, tally);
    }

private:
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

    /// The mean leaves smaller bundles in the tails than the median would, and PFE is read there.
    /// Where outliers carry it off, it is taken again without them. Returns false if no cut will
    /// do.
    ULAM_INLINE bool find_cut(Test& test, Tally& tally) const {
        const int direction = Scout(*this).worst_direction();
        if (direction == Scout::no_direction) return false;
        double sums[2] = {};
        const auto place = [&](float along, unsigned i) {
            entries_[i].along = along;
            sums[0] += along;
            sums[1] += 1;
        };
        if (direction == Scout::sloped) {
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
};
