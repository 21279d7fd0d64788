// Picks the features that a trade's regression sees at one mark. It follows least_squares-inl.hpp.

ULAM_INLINE const float* row_of(const Fit& fit, int mark, int output, unsigned paths) {
    return in_device(fit.trace) + (Size{paths} * fit.outputs) * mark + Size{paths} * output;
}

ULAM_INLINE float* fitted_row(const Fit& fit, int mark, int part, unsigned paths) {
    return in_device(fit.fitted) + Size{paths} * fitted_count * mark + Size{paths} * part;
}

/// A formula that is read away from its own dates may have no value there.
ULAM_INLINE float cleaned(float feature) { return fabsf(feature) < 1e20F ? feature + 0.0F : 0; }

/// Keeps the payments, and returns whether they and the martingales are all numbers.
ULAM_INLINE bool keep_payments(const Fit& fit, int mark, unsigned paths) {
    unsigned faults = 0;
    for (int output = 0; output < martingale + fit.martingales; ++output) {
        const float* row = row_of(fit, mark, output, paths);
        for (Size i = rank(); i < paths; i += team_size) faults += fabsf(row[i]) < 1e30F ? 0 : 1;
    }
    for (int part = 0; part < (mark + 1 == fit.marks ? int{fitted_count} : int{value}); ++part) {
        const float* from = row_of(fit, mark, lesser<int>(part, paid_before), paths);
        float* to = fitted_row(fit, mark, part, paths);
        for (Size i = rank(); i < paths; i += team_size) to[i] = part < value ? from[i] : 0;
    }
    return team_sum(faults) == 0;
}

/// What makes a feature at most 1, or 0 if it is the same on every path.
ULAM_INLINE float scale_of(const float* feature, unsigned paths) {
    const auto first = __builtin_bit_cast(unsigned, cleaned(feature[0]));
    unsigned found[] = {0, 0};
    for (Size i = rank(); i < paths; i += team_size) {
        // Sizes rise with their bits.
        const auto bits = __builtin_bit_cast(unsigned, cleaned(feature[i]));
        found[0] = greater(found[0], bits & 0x7FFFFFFFU);
        found[1] = greater(found[1], bits ^ first);
    }
    across_team(found, Highest());
    return found[1] == 0 ? 0 : 1 / greater(__builtin_bit_cast(float, found[0]), 1e-30F);
}

/// Leaves out the features that are the same on every path, and those that are an earlier one but
/// for scale and shift, judged by the first paths. The first, a spot, always stays.
ULAM_INLINE void survey(const Fit& fit, int mark, unsigned paths, Bench& bench) {
    int count = 0;
    for (int output = martingale + fit.martingales; output < fit.outputs && count < most_slots;
         ++output) {
        const float* feature = row_of(fit, mark, output, paths);
        const float scale = scale_of(feature, paths);
        if (scale == 0 && count > 0) continue;
        if (rank() == 0) {
            bench.fitted[count] = output;
            bench.scales[count] = scale;
            bench.origins[count] = cleaned(feature[0]) * scale;
        }
        ++count;
    }
    constexpr unsigned judged = 512;
    const double* products = bench.products[0];
    multiply(judged, count + 1, bench, bench.products[0], [&](unsigned path, float* to, int pitch) {
        for (int i = 0; i < count; ++i)
            to[i * pitch] =
                cleaned(row_of(fit, mark, bench.fitted[i], paths)[path]) * bench.scales[i] -
                bench.origins[i];
        to[count * pitch] = 1;
    });
    if (rank() != 0) return;

    const auto covariance = [&](int i, int j) {
        return products[lower(i, j)] -
               products[lower(count, i)] * products[lower(count, j)] / judged;
    };
    Survey& result = fit.surveys[mark];
    int kept = 0;
    unsigned flags = 0;
    for (int i = 0; i < count && kept < most_features; ++i) {
        const bool is_flag = bench.fitted[i] >= fit.first_flag && bench.fitted[i] < fit.end_flag;
        bool is_new = true;
        for (int j = 0; j < i && is_new && !is_flag; ++j) {
            const double shared = covariance(i, j);
            is_new = !(shared * shared > 0.999998 * covariance(i, i) * covariance(j, j));
        }
        if (!is_new) continue;
        flags |= is_flag ? 1U << kept : 0;
        result.outputs[kept] = bench.fitted[i];
        result.scales[kept++] = bench.scales[i];
    }
    result.features = kept;
    result.flags = flags;
    result.largest = static_cast<unsigned>(fit.bundle_paths * (1 + sqrtf(kept) / 2));
}
