#include "api/commands/cva_tables.hpp"

#include <fmt/format.h>

#include <map>

#include "engine/job/sensitivity.hpp"

namespace ulam::commands {
namespace {

struct CvaRow {
    std::string_view netting_set;
    exposure::CvaSensitivity greek;

    [[nodiscard]] double in_desk_units(double raw) const {
        return raw * desk_factor(greek.name, 1, 1);
    }
};

void add_cva_columns(const doc::Rows<CvaRow>& rows, const Market& market) {
    rows.add("greek", [](const CvaRow& row) { return desk_name(row.greek.name); }).of_names();
    rows.add("underlying", [](const CvaRow& row) { return row.greek.of; });
    rows.add("other",
             [](const CvaRow& row) { return doc::when(!row.greek.other.empty(), row.greek.other); })
        .if_any();
    rows.add("time",
             [](const CvaRow& row) { return doc::when(row.greek.time > 0, row.greek.time); })
        .if_any()
        .headed("Years")
        .decimals(2);
    rows.add("date",
             [&market](const CvaRow& row) {
                 return market.date && row.greek.time > 0
                            ? std::optional(market.timeline().date_at(row.greek.time).date)
                            : std::nullopt;
             })
        .if_any();
    const auto in_brief = [](double number, std::size_t) { return page::amount(number); };
    rows.add("value", [](const CvaRow& row) { return row.in_desk_units(row.greek.figure().value); })
        .shown(in_brief);
    rows.add("std_error",
             [](const CvaRow& row) { return row.in_desk_units(row.greek.figure().std_error); })
        .shown(in_brief);
}

}  // namespace

void add_cva_greeks(const exposure::Request& request, const exposure::Exposure& exposure,
                    const Market& market, doc::Document& document) {
    std::vector<CvaRow> of_sets;
    std::map<SensitivityKey, exposure::CvaSensitivity> totals;
    std::size_t partial = 0;
    for (std::size_t i = 0; i < exposure.sets.size(); ++i) {
        const exposure::SetExposure& set = exposure.sets[i];
        partial += set.cva && !set.has_all_sensitivities ? 1 : 0;
        const std::size_t first = of_sets.size();
        for (const exposure::CvaSensitivity& greek : set.sensitivities) {
            of_sets.push_back({request.sets[i].name, greek});
            const auto [total, is_new] =
                totals.try_emplace({greek.name, greek.of, greek.other, greek.time}, greek);
            for (unsigned r = 0; r < replicates && !is_new; ++r)
                total->second.means[r] += greek.means[r];
        }
        std::ranges::sort(std::span(of_sets).subspan(first), {}, [](const CvaRow& row) {
            return std::tie(row.greek.name, row.greek.of, row.greek.other, row.greek.time);
        });
    }
    const doc::Rows by_set(document.table("greeks", doc::programs), std::move(of_sets));
    by_set.add("netting_set", &CvaRow::netting_set);
    add_cva_columns(by_set, market);

    std::vector<CvaRow> in_all;
    in_all.reserve(totals.size());
    for (auto& [key, greek] : totals) in_all.push_back({{}, std::move(greek)});
    add_cva_columns(
        doc::Rows(document.table("net_greeks", doc::all, "Sensitivities of the total CVA"),
                  std::move(in_all)),
        market);
    document.run.add("greeks_complete", partial == 0);
    if (partial == 0) return;
    document.omissions.push_back(fmt::format(
        "The sensitivities of CVA are partial: {} of the netting sets lack some, as their "
        "warnings say.",
        partial));
    document.notes.push_back(document.omissions.back());
}

}  // namespace ulam::commands
