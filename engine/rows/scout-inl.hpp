// Chooses the direction across which a bundle is split, from its first paths. It follows
// bundle_work-inl.hpp.

/// Paths that are enough to choose a direction. `Bench::bends` count them in 12 bits.
constexpr unsigned scouting_paths = 2048;

class Scout : BundleWork {
public:
    ULAM_INLINE explicit Scout(const BundleWork& work) : BundleWork(work) {}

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

private:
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
};
