// Fits the values and the hedge of a bundle that is split no further. It follows
// bundle_work-inl.hpp.

constexpr unsigned paths_a_column = 24;

class Plane : BundleWork {
public:
    ULAM_INLINE explicit Plane(const BundleWork& work) : BundleWork(work) {}

    ULAM_INLINE void fit() const {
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

private:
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
};
