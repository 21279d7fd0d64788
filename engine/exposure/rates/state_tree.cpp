#include "engine/exposure/rates/state_tree.hpp"

#include <algorithm>
#include <numeric>

#include "engine/random/streams.hpp"

namespace ulam::exposure {
namespace {

using Square = Dynamics::Square;

/// The Cholesky factor of a covariance whose first `given` variables are conditioned on. One of
/// those is dropped if the others nearly fix it, since it would amplify the rounding of floats.
std::vector<double> factor_of(const std::vector<double>& covariance, std::size_t given) {
    const std::size_t size = 2 * given;
    std::vector<double> lower(size * size);
    for (std::size_t i = 0; i < size; ++i) {
        double* row = &lower[i * size];
        for (std::size_t j = 0; j <= i; ++j) {
            const double* above = &lower[j * size];
            const double rest =
                covariance[i * size + j] - std::inner_product(row, row + j, above, 0.0);
            if (j < i && above[j] > 0) row[j] = rest / above[j];
            if (j == i && rest > (i < given ? 1e-6 : 1e-12) * covariance[i * size + i])
                row[j] = std::sqrt(rest);
        }
    }
    return lower;
}

/// L, P and C of a `gaussian::Node`. A `right` of 0 is none.
std::array<Square, 3> bridge_of(const Dynamics& dynamics, double left, double day, double right) {
    const auto size = static_cast<std::size_t>(dynamics.states());
    const Square early = dynamics.step(left, day);
    const Square onwards = right > 0 ? dynamics.carry(right - day) : Square(size * size);
    const Square late = right > 0 ? dynamics.step(day, right) : Square(size * size);
    const Square across = product(onwards, early);
    const Square whole = product(across, onwards, true);
    std::vector<double> joint(4 * size * size);
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j < size; ++j) {
            joint[2 * size * i + j] = whole[i * size + j] + late[i * size + j];
            joint[2 * size * (size + i) + j] = across[j * size + i];
            joint[2 * size * (size + i) + size + j] = early[i * size + j];
        }
    }
    const auto [noise, of_right] = regression_of(joint, size);
    Square of_left = dynamics.carry(day - left);
    Square drift = dynamics.carry(std::max(right, left) - left);
    for (std::size_t i = 0; i < size; ++i) {
        of_left[i * size + i] -= 1;
        drift[i * size + i] -= 1;
    }
    const Square through_right = product(of_right, drift);
    for (std::size_t i = 0; i < of_left.size(); ++i) of_left[i] -= through_right[i];
    return {noise, of_left, of_right};
}

}  // namespace

Regression regression_of(const std::vector<double>& joint, std::size_t size) {
    const std::vector<double> lower = factor_of(joint, size);
    const auto at = [&](std::size_t i, std::size_t j) { return lower[2 * size * i + j]; };
    Square noise(size * size);
    Square slopes(size * size);
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = size; j-- > 0;) {
            noise[i * size + j] = at(size + i, size + j);
            double rest = at(size + i, j);
            for (std::size_t k = j + 1; k < size; ++k) rest -= slopes[i * size + k] * at(k, j);
            if (at(j, j) > 0) slopes[i * size + j] = rest / at(j, j);
        }
    }
    return {noise, slopes};
}

StateTree::StateTree(const Dynamics& dynamics, rates::Day root)
    : dynamics_(dynamics), root_(root), rows_(root + 1, -1) {}

std::vector<int> StateTree::days_of(const gaussian::Set& set) const {
    std::vector<char> is_wanted(2 * rows_.size());
    for (const gaussian::Loading& loading : set.loadings)
        is_wanted[loading.row / dynamics_.states()] = 1;
    std::vector<int> days;
    for (int day = 0; day < std::ssize(is_wanted); ++day) {
        if (is_wanted[day]) days.push_back(day);
    }
    return days;
}

void StateTree::want(std::span<const int> provisional_days, double fraction) {
    for (const int day : provisional_days) {
        rows_[day / 2] = 0;
        if (day % 2 == 0) continue;
        rows_[day / 2 + 1] = 0;
        call_rows_.try_emplace(fraction, rows_.size(), -1).first->second[day / 2] = 0;
    }
}

int StateTree::add_node(double day, rates::Day left, rates::Day right, int dimension,
                        gaussian::Tree& tree) {
    const int kind = right == 0 ? -1 : dynamics_.kind_of_step(left, right);
    auto matrices = static_cast<unsigned>(tree.matrices.size());
    // Fractions of different days differ by rounding, which must not pick a node's matrices.
    const double before = std::round((day - left) * 0x1p20) * 0x1p-20;
    if (kind >= 0)
        matrices =
            known_matrices_.try_emplace({kind, before, right - left}, matrices).first->second;
    if (matrices == tree.matrices.size()) {
        for (const Square& square : bridge_of(dynamics_, left, left + before, right))
            tree.matrices.insert(tree.matrices.end(), square.begin(), square.end());
    }
    tree.nodes.push_back({left == 0 ? -1 : rows_[left], right == 0 ? -1 : rows_[right], matrices,
                          dimension, static_cast<unsigned>(provisional_row(day, 0, 1))});
    return static_cast<int>(tree.nodes.size() - 1) * tree.states;
}

gaussian::Tree StateTree::grow(bool with_sobol) {
    gaussian::Tree tree;
    tree.states = dynamics_.states();
    if (tree.states == 0) return tree;
    for (rates::Day half = 1; half < root_; half *= 2) {
        for (rates::Day day = half; day < root_; day += 2 * half) {
            if (rows_[day] == 0) rows_[day - half] = rows_[day + half] = 0;
        }
    }
    const auto dimension_of = [&](int rank) {
        return with_sobol && (rank + 1) * tree.states <= sobol_dimensions ? rank * tree.states : -1;
    };
    const auto end_level = [&] { tree.level_ends.push_back(tree.nodes.size()); };
    rows_[root_] = add_node(root_, 0, 0, dimension_of(0), tree);
    end_level();
    int rank = 1;
    for (rates::Day half = root_ / 2; half > 0; half /= 2) {
        for (rates::Day day = half; day < root_; day += 2 * half, ++rank) {
            if (rows_[day] == 0)
                rows_[day] = add_node(day, day - half, day + half, dimension_of(rank), tree);
        }
        end_level();
    }
    for (auto& [fraction, rows] : call_rows_) {
        for (rates::Day day = 0; day < root_; ++day) {
            if (rows[day] == 0) rows[day] = add_node(day + fraction, day, day + 1, -1, tree);
        }
    }
    end_level();
    return tree;
}

int StateTree::row_of(int provisional_day, double fraction) const {
    return (provisional_day % 2 == 0 ? rows_ : call_rows_.at(fraction))[provisional_day / 2];
}

void StateTree::place(gaussian::Set& set, double fraction) const {
    const int states = dynamics_.states();
    for (gaussian::Loading& loading : set.loadings)
        loading.row = row_of(loading.row / states, fraction) + loading.row % states;
}

}  // namespace ulam::exposure
