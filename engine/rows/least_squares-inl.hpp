// Least squares by a team. It follows team-inl.hpp.

constexpr int most_slots = most_features + most_moves + 1;
/// A record's slots, the constant, a square, and the moves again.
constexpr int most_columns = (most_slots + 2 + most_moves + 3) / 4 * 4;
constexpr int bins = 10;

/// The place of an entry in the lower triangle of a symmetric matrix.
constexpr int lower(int i, int j) { return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }
constexpr int most_products = lower(most_columns, 0);

/// What a team shares while it regresses.
struct Bench {
    union {
        /// Some paths of each column. Columns start on different banks of a GPU's shared memory.
        alignas(16) float tile[most_columns * (128 + 4)];
        double equations[most_products];
        double partial_products[8 * 256];
        int bends[most_features + 1][bins];
    };
    /// The products of each two columns, over each half of the paths.
    double products[2][most_products];
    /// The columns that are fitted, and what is added to each one's square.
    int fitted[most_columns];
    int count;
    int planar;
    double ridges[most_columns];
    /// By column.
    double solutions[2][most_columns];
    /// By slot. A slot's column is its number less its origin, so that floats keep their digits.
    alignas(16) float origins[most_slots];
    alignas(16) float weights[2][most_slots];
    float scales[most_slots];
    float shifts[most_slots];
    unsigned firsts[crews];
};

/// Sets the products of each two columns over so many rows. `fill(row, first, pitch)` writes a
/// row's numbers from `first` on, `pitch` apart. Floats add up only the rows of one tile.
template <class Fill>
ULAM_INLINE void multiply(unsigned count, int columns, Bench& bench, double* products, Fill fill) {
    const int padded = (columns + 3) / 4 * 4;
    const int most_rows = padded <= most_columns / 2 ? 256 : 128;
    const int pitch = most_rows + 4;
    Products sums(padded, products);
    for (unsigned first = 0; first < count; first += most_rows) {
        const auto filled = static_cast<int>(lesser<unsigned>(most_rows, count - first));
        const int whole = (filled + 15) / 16 * 16;
        sync();
        for (int row = rank(); row < whole; row += team_size) {
            if (row < filled) fill(first + row, bench.tile + row, pitch);
            for (int i = row < filled ? columns : 0; i < padded; ++i)
                bench.tile[i * pitch + row] = 0;
        }
        sync();
        sums.add(bench.tile, pitch, whole);
    }
    sums.finish(bench.partial_products);
    sync();
}

/// Fits the column `target` to the first `count` of `bench.fitted`, and returns the sum of the
/// squares that are left. A column that rounding has left no pivot gets no coefficient.
ULAM_INLINE double solve(Bench& bench, const double* products, int count, int target,
                         double* solution) {
    double* const equations = bench.equations;
    const auto column_of = [&](int i) { return i < count ? bench.fitted[i] : target; };
    sync();
    for (int i = rank(); i < most_columns; i += team_size) solution[i] = 0;
    for (int i = crew(); i <= count; i += crews) {
        for (int j = lane(); j <= i; j += crew_size) {
            equations[lower(i, j)] = products[lower(column_of(i), column_of(j))] +
                                     (i == j && i < count ? bench.ridges[i] : 0);
        }
    }
    const auto over_pivot = [&](int k) {
        const double pivot = equations[lower(k, k)];
        return pivot > bench.ridges[k] / 4 ? 1 / pivot : 0;
    };
    for (int k = 0; k < count; ++k) {
        sync();
        const double inverse = over_pivot(k);
        for (int i = k + 1 + crew(); i <= count; i += crews) {
            double* row = equations + lower(i, 0);
            const double factor = row[k] * inverse;
            for (int j = k + 1 + lane(); j <= i; j += crew_size)
                row[j] -= factor * equations[lower(j, 0) + k];
        }
    }
    double* const right = equations + lower(count, 0);
    for (int k = count; k-- > 0;) {
        sync();
        const double coefficient = right[k] * over_pivot(k);
        for (int j = rank(); j < k; j += team_size)
            right[j] -= coefficient * equations[lower(k, 0) + j];
        if (rank() == 0) solution[bench.fitted[k]] = coefficient;
    }
    const double left = right[count];
    sync();
    return left;
}
