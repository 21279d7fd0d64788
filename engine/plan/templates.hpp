#pragma once

#include <string>
#include <unordered_map>

#include "engine/plan/plan.hpp"

namespace ulam {

/// Plans the trades of one market, and records once for all that differ only in their free terms:
/// see `free_term`. Each plan is, to the bit, what the trade would have had alone. For one thread.
class TemplatePlanner {
public:
    TemplatePlanner(Planner& planner, const Settings& settings)
        : planner_(planner), settings_(settings) {}

    /// `position` is the trade's, which must outlive this. Throws `FieldError`.
    Plan plan(const Trade& trade, const Position& position);

private:
    struct Template {
        /// It lacks the warnings of a position.
        Plan plan;
        ir::Inputs inputs;
        std::vector<std::size_t> controls;
        /// The segments that must be prepared again: the last alone, unless paths feel a free term.
        std::vector<SegmentTimes> segments;
        bool changes_paths = false;
        /// The place of each free term among the inputs' terms, and among the product's.
        std::vector<std::pair<std::size_t, std::size_t>> places = {};
    };

    [[nodiscard]] Template record(Position position) const;
    static Plan bind(Template& form, const Position& position);

    Planner& planner_;
    const Settings& settings_;
    /// A template is recorded when its second trade comes.
    std::unordered_map<std::string, std::unique_ptr<Template>> templates_;
    std::string key_;
};

}  // namespace ulam
