#include "engine/exposure/rates/sweeps.hpp"

#include <algorithm>

namespace ulam::exposure {
namespace {

struct DatedUse {
    /// Provisional.
    int day;
    gaussian::Use use;
};

/// Each term of an item, once for each day that it has loadings on.
std::vector<DatedUse> uses_of(const gaussian::Set& set, unsigned place, int states) {
    const gaussian::Item& item = set.items[place];
    std::vector<DatedUse> uses;
    if (item.losses[0] == 0 && item.losses[1] == 0) return uses;
    for (unsigned part = 0; part < gaussian::part_count; ++part) {
        for (unsigned j = item.terms[part]; j < item.terms[part + 1]; ++j) {
            const gaussian::Term& term = set.terms[j];
            const std::size_t first = uses.size();
            for (unsigned k = 0; k < term.exponent.loadings && term.weight != 0; ++k) {
                const int day = set.loadings[term.exponent.first_loading + k].row / states;
                if (std::ranges::count(std::span(uses).subspan(first), day, &DatedUse::day) == 0)
                    uses.push_back({day, {j, place * gaussian::part_count + part}});
            }
        }
    }
    return uses;
}

class SweepWriter {
public:
    SweepWriter(gaussian::Set& set, const NoisePeriods& periods, const StateTree& tree)
        : set_(set), periods_(periods), tree_(tree) {}

    void add_item(unsigned item) {
        // Sweeps run side by side, but each has its own sums and its own way back to its base.
        const std::size_t enough_uses = std::max<std::size_t>(4096, periods_.slope_count());
        const std::vector<DatedUse> uses = uses_of(set_, item, periods_.dynamics().states());
        if (uses.empty()) return;
        const std::size_t first =
            periods_.before(day_of(std::ranges::min(uses, {}, &DatedUse::day).day));
        const std::size_t base =
            std::ranges::upper_bound(periods_.bases(), first) - periods_.bases().begin() - 1;
        if (base != base_ || uses_.size() >= enough_uses) end_sweep();
        base_ = base;
        uses_.insert(uses_.end(), uses.begin(), uses.end());
    }

    std::vector<std::uint32_t> finish() && {
        end_sweep();
        return std::move(summed_);
    }

private:
    [[nodiscard]] double day_of(int provisional_day) const {
        return StateTree::day_of(provisional_day, periods_.fraction());
    }

    void end_sweep() {
        if (uses_.empty()) return;
        std::ranges::stable_sort(uses_, std::greater(), &DatedUse::day);
        std::vector<int> stops = periods_.stops_before(day_of(uses_.front().day));
        const auto first_step = static_cast<unsigned>(set_.steps.size());
        auto next = uses_.begin();
        for (int later = next->day; day_of(later) > periods_.start(periods_.bases()[base_]);) {
            const auto first_use = static_cast<unsigned>(set_.uses.size());
            for (; next != uses_.end() && next->day == later; ++next)
                set_.uses.push_back(next->use);
            while (!stops.empty() && stops.back() >= later) stops.pop_back();
            const int earlier =
                std::max(next == uses_.end() ? 0 : next->day, stops.empty() ? 0 : stops.back());
            add_step(later, earlier, first_use);
            later = earlier;
        }
        set_.sweeps.push_back(
            {first_step, static_cast<unsigned>(set_.steps.size()) - first_step,
             add_sums(periods_.base_at(base_), base_ > 0 ? periods_.state_pairs() : 0)});
        uses_.clear();
    }

    void add_step(int later, int earlier, unsigned first_use) {
        const std::size_t period = periods_.before(day_of(later));
        gaussian::Step step = {tree_.row_of(later, periods_.fraction()),
                               earlier == 0 ? -1 : tree_.row_of(earlier, periods_.fraction()),
                               first_use, static_cast<unsigned>(set_.uses.size()) - first_use, -1};
        if (day_of(earlier) == periods_.start(period))
            step.sums = static_cast<int>(add_sums(periods_.mixing_at(period), periods_.pairs()));
        set_.steps.push_back(step);
        const double days = day_of(later) - day_of(earlier);
        for (const gaussian::Driver& driver : periods_.drivers())
            set_.spans.push_back(
                static_cast<float>(periods_.dynamics().loading_of(driver.state, days)));
    }

    /// Makes room for the adjoints of some slopes, and returns where it starts.
    unsigned add_sums(std::size_t first_slope, std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) summed_.push_back(first_slope + i);
        return std::exchange(set_.sweep_sums, summed_.size());
    }

    gaussian::Set& set_;
    const NoisePeriods& periods_;
    const StateTree& tree_;
    /// Those of the sweep in hand.
    std::vector<DatedUse> uses_;
    std::size_t base_ = 0;
    std::vector<std::uint32_t> summed_;
};

}  // namespace

std::vector<std::uint32_t> add_sweeps(gaussian::Set& set, const NoisePeriods& periods,
                                      const StateTree& tree) {
    SweepWriter writer(set, periods, tree);
    for (unsigned item = 0; item < set.items.size(); ++item) writer.add_item(item);
    return std::move(writer).finish();
}

}  // namespace ulam::exposure
