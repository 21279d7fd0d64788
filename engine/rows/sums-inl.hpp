// Arithmetic on whole rows. It follows team-inl.hpp.

ULAM_INLINE double has_overflowed(const Check& check, unsigned paths) {
    unsigned faults = 0;
    for (unsigned i = rank(); i < paths; i += team_size)
        faults += check.log_returns[i] < 100 && check.log_returns[i] > -1e30F ? 0 : 1;
    return team_sum(faults) > 0 ? 1 : 0;
}

ULAM_INLINE void convert(const Convert& rate, unsigned paths) {
    for (unsigned i = rank(); i < paths; i += team_size) {
        const double second = rate.second ? rate.signs[1] * rate.second[i] : 0;
        rate.first[i] =
            static_cast<float>(exp(rate.constant + rate.signs[0] * rate.first[i] + second));
    }
}

ULAM_INLINE double value_of(const Addend& addend, unsigned path) {
    const double weight = addend.scale ? addend.weight * addend.scale[path] : addend.weight;
    return weight * (addend.minus ? addend.plus[path] - addend.minus[path] : addend.plus[path]);
}

ULAM_INLINE void add(const Part& part, const Addend* addends) {
    const Size end = Size{part.first_path} + part.paths;
    for (unsigned item = 0; item < part.items; ++item) {
        const Addend addend = addends[part.first_item + item];
        for (Size i = part.first_path + rank(); i < end; i += team_size)
            addend.to[i] += value_of(addend, i);
    }
}

ULAM_INLINE double weigh(const Part& part, const Addend* addends) {
    // Several sums side by side, so that none waits for the last addition.
    constexpr unsigned ways = 4;
    double sums[ways] = {};
    const unsigned end = part.first_path + part.paths;
    for (unsigned item = 0; item < part.items; ++item) {
        const Addend addend = addends[part.first_item + item];
        for (unsigned first = part.first_path + ways * rank(); first < end;
             first += ways * team_size) {
            for (unsigned i = 0; i < ways; ++i)
                sums[i] += value_of(addend, first + i) * (addend.to ? addend.to[first + i] : 1);
        }
    }
    return team_sum(sums[0] + sums[1] + sums[2] + sums[3]);
}
