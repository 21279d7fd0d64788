#include "engine/exposure/rates/collapse.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "models/base/errors.hpp"

namespace ulam::exposure {
namespace {

/// One of Chebyshev's points, and what each moment gives its weight.
struct ChebyshevPoint {
    double position;
    std::array<double, Collapse::most_bonds> shares;
};

const ChebyshevPoint& chebyshev_point(int count, int which) {
    static const auto points = [] {
        std::vector<ChebyshevPoint> all;
        for (int size = 1; size <= Collapse::most_bonds; ++size) {
            for (int k = 0; k < size; ++k) {
                const double angle = std::numbers::pi * (k + 0.5) / size;
                ChebyshevPoint& point = all.emplace_back(ChebyshevPoint{std::cos(angle), {}});
                for (int n = 0; n < size; ++n)
                    point.shares[n] = (n == 0 ? 1 : 2) * std::cos(n * angle) / size;
            }
        }
        return all;
    }();
    return points[count * (count - 1) / 2 + which];
}

}  // namespace

Collapse::Moments Collapse::Stage::polynomials_at(double loading) const {
    Moments values = {1, half_width > 0 ? (loading - centre) / half_width : 0};
    for (int n = 2; n < most_bonds; ++n) values[n] = 2 * values[1] * values[n - 1] - values[n - 2];
    return values;
}

Collapse::Collapse(std::span<const double> days, const rates::ShortRate* model,
                   std::vector<Entry> entries)
    : entries_(std::move(entries)),
      stages_(entries_.empty() ? 0 : entries_.front().time + 1),
      gaps_(stages_.size()),
      mean_reversion_(model ? model->mean_reversion : 0) {
    auto next = entries_.begin();
    std::vector<Bond> bonds;
    for (std::size_t time = stages_.size(); time-- > 0;) {
        bonds.clear();
        double lowest = HUGE_VAL;
        double highest = -HUGE_VAL;
        if (const std::size_t later = time + 1; later < stages_.size()) {
            gaps_[time] = model ? model->loading((days[later] - days[time]) / 365) : 0;
            lowest = carried_back(time, stages_[later].centre - stages_[later].half_width);
            highest = carried_back(time, stages_[later].centre + stages_[later].half_width);
            for (int k = 0; k < all_bonds(later); ++k) {
                Bond& carried = bonds.emplace_back(bond(later, all_bonds(later), k));
                carried.loading = carried_back(time, carried.loading);
            }
        }
        for (; next != entries_.end() && next->time == time; ++next) {
            bonds.push_back(next->bond);
            lowest = std::min(lowest, next->bond.loading);
            highest = std::max(highest, next->bond.loading);
        }
        Stage& stage = stages_[time];
        stage.centre = (lowest + highest) / 2;
        stage.half_width = highest - lowest > 1e-9 ? (highest - lowest) / 2 : 0;
        for (const Bond& one : bonds) {
            const Moments values = stage.polynomials_at(one.loading);
            for (int n = 0; n < most_bonds; ++n) stage.moments[n] += one.weight * values[n];
        }
    }
}

double Collapse::carried_back(std::size_t time, double loading) const {
    return gaps_[time] + (1 - mean_reversion_ * gaps_[time]) * loading;
}

int Collapse::bonds_needed(std::size_t time, double deviation) const {
    if (time >= stages_.size()) return 0;
    // Interpolating exp(ρu) on [−1, 1] at n points errs by about 2(ρ/2)ⁿ/n!.
    constexpr double deviations = 5;
    constexpr double allowed = 1e-6;
    const double reach = deviations * deviation * stages_[time].half_width;
    int count = 1;
    for (double error = reach; error > allowed && count <= most_bonds;)
        error *= reach / 2 / ++count;
    require(count <= most_bonds, "hull_white",
            "moves its longest bonds too far to simulate: check `vol` and `mean_reversion`");
    return count;
}

Collapse::Bond Collapse::bond(std::size_t time, int count, int which) const {
    const Stage& stage = stages_[time];
    const ChebyshevPoint& point = chebyshev_point(count, which);
    return {stage.centre + stage.half_width * point.position,
            std::inner_product(point.shares.begin(), point.shares.begin() + count,
                               stage.moments.begin(), 0.0)};
}

Collapse::Adjoint::Adjoint(const Collapse& collapse, std::size_t copies)
    : collapse_(collapse),
      copies_(copies),
      moments_(collapse.stages_.size() * most_bonds * copies) {}

void Collapse::Adjoint::add(std::size_t time, int count, int which,
                            std::span<const double> adjoint) {
    const ChebyshevPoint& point = chebyshev_point(count, which);
    double* moment = &moments_[time * most_bonds * copies_];
    for (int n = 0; n < count; ++n, moment += copies_) {
        for (std::size_t i = 0; i < copies_; ++i) moment[i] += point.shares[n] * adjoint[i];
    }
}

void Collapse::Adjoint::add_at(std::size_t time, double loading, double* sums) const {
    const double* moment = &moments_[time * most_bonds * copies_];
    for (const double value : collapse_.stages_[time].polynomials_at(loading)) {
        for (std::size_t i = 0; i < copies_; ++i) sums[i] += value * moment[i];
        moment += copies_;
    }
}

std::vector<double> Collapse::Adjoint::of_entries() && {
    std::vector<double> carried(copies_);
    for (std::size_t later = 1; later < collapse_.stages_.size(); ++later) {
        const int count = collapse_.all_bonds(later);
        for (int k = 0; k < count; ++k) {
            std::ranges::fill(carried, 0.0);
            add_at(later - 1,
                   collapse_.carried_back(later - 1, collapse_.bond(later, count, k).loading),
                   carried.data());
            add(later, count, k, carried);
        }
    }
    std::vector<double> result(collapse_.entries_.size() * copies_);
    for (double* sums = result.data(); const Entry& entry : collapse_.entries_)
        add_at(entry.time, entry.bond.loading, std::exchange(sums, sums + copies_));
    return result;
}

}  // namespace ulam::exposure
