// A task on rows is done by a team of threads, in crews that move in step: a GPU's block and its
// warps, or one thread of a CPU. All of a team take the same branches around every `sync`.
//
// Each device includes this file within a namespace of its own, after it has defined:
//   team_size, crew_size, rank(), sync()
//   across_crew(value, operation)   the same result in every lane, by the same tree each time
//   votes(vote), bits_in(word)      bit i is lane i's vote
//   add_at_once(sum, term)          for integers that the team shares
//   in_device(pointer), fetch_early(first, last)   hints about a row's memory
//   Products                        see `multiply`
// So no result depends on how tasks are scheduled.

constexpr int crews = team_size / crew_size;

ULAM_INLINE int lane() { return rank() % crew_size; }
ULAM_INLINE int crew() { return rank() / crew_size; }

using Size = unsigned long long;

template <class T>
ULAM_INLINE T lesser(T a, T b) {
    return b < a ? b : a;
}
template <class T>
ULAM_INLINE T greater(T a, T b) {
    return b > a ? b : a;
}
template <class T>
ULAM_INLINE T clamped(T x, T lowest, T highest) {
    return lesser(greater(lowest, x), highest);
}

struct Plus {
    template <class T>
    ULAM_INLINE T operator()(T a, T b) const {
        return a + b;
    }
};
struct Highest {
    template <class T>
    ULAM_INLINE T operator()(T a, T b) const {
        return greater(a, b);
    }
};
struct Either {
    ULAM_INLINE unsigned operator()(unsigned a, unsigned b) const { return a | b; }
};

/// Gives every thread the combination of all the team's values.
template <class T, int Count, class Operation>
ULAM_INLINE void across_team(T (&values)[Count], Operation operation) {
    if constexpr (team_size > 1) {
        ULAM_SHARED T of_crews[crews][Count];
        sync();
        for (int i = 0; i < Count; ++i) {
            const T own = across_crew(values[i], operation);
            if (lane() == 0) of_crews[crew()][i] = own;
        }
        sync();
        for (int i = 0; i < Count; ++i) {
            values[i] = of_crews[0][i];
            for (int other = 1; other < crews; ++other)
                values[i] = operation(values[i], of_crews[other][i]);
        }
    }
}

template <class T>
ULAM_INLINE T team_sum(T value) {
    T values[] = {value};
    across_team(values, Plus());
    return values[0];
}

constexpr float huge = 3e38F;
