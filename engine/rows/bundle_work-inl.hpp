// What every step on a bundle needs: its paths, their records, and columns made from those. It
// follows survey-inl.hpp.

/// Features often span one another, and then share the work.
constexpr double least_ridge = 1e-6;

struct alignas(16) Four {
    float at[4];
};

class BundleWork {
public:
    ULAM_INLINE BundleWork(const Fit& fit, const Bundle& bundle, unsigned paths, Bench& bench)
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

protected:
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

    ULAM_INLINE void settle(float payment) const {
        if (payment == 0) return;
        for_entries(bundle_.count, [&](const Entry& entry, unsigned) {
            fitted(value)[entry.path] = payment;
            fitted(residual)[entry.path] -= payment;
        });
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
