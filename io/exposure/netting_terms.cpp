#include "io/exposure/netting_terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/ore/assets.hpp"
#include "io/ore/envelope.hpp"
#include "io/ore/schedule.hpp"

namespace ulam::io {
namespace {

/// Reads `CSADetails`, with ORE's defaults. Throws `NodeError`.
class AgreementReader {
public:
    AgreementReader(ore::Elements details, const std::string& file,
                    std::vector<std::string>& warnings)
        : details_(std::move(details)), file_(file), warnings_(warnings) {}

    exposure::Collateral read(const Market& market) {
        read_currency(market);
        // Ulam adds the minimum transfer to both thresholds, so what one side has more goes to its.
        const double least_called = amount("MinimumTransferAmountReceive");
        const double least_posted = amount("MinimumTransferAmountPay");
        const double least = std::min(least_called, least_posted);
        exposure::Collateral terms = {
            .threshold = amount("ThresholdReceive") + (least_called - least),
            .own_threshold = amount("ThresholdPay") + (least_posted - least),
            .minimum_transfer = least,
            .independent_amount = independent_amount(),
            .margin_period = margin_period()};
        if (const Node sides = details_.optional("Bilateral"); !sides.is_blank()) {
            enum class Posts : std::uint8_t { both, they, we };
            const Posts posts = ore::meaning_of<Posts>(
                sides,
                {{"Bilateral", Posts::both}, {"CallOnly", Posts::they}, {"PostOnly", Posts::we}});
            if (posts == Posts::they) terms.own_threshold = HUGE_VAL;
            if (posts == Posts::we) terms.threshold = HUGE_VAL;
        }
        details_.expect("MarginingFrequency/CallFrequency", "1D");
        details_.expect("MarginingFrequency/PostFrequency", "1D");
        warn_of_unused_terms();
        details_.refuse_unread();
        return terms;
    }

private:
    void read_currency(const Market& market) {
        const Node code = details_.required({"CSACurrency"});
        const std::string currency = ore::currency_in(code);
        if (currency == market.currency) return;
        const auto found = std::ranges::find(market.currencies, currency, &Currency::name);
        if (found == market.currencies.end())
            ore::refuse_element(code, fmt::format("is {}, which the market lacks", currency));
        fx_ = found->fx;
        warn(code, fmt::format("is {}, and its amounts and collateral are taken to be in {}, at "
                               "today's rate",
                               currency, market.currency));
    }

    /// In the reporting currency.
    double amount(const char* path) {
        const Node node = details_.optional(path);
        const double written = node.is_blank() ? 0 : ore::number_in(node);
        if (written < 0) ore::refuse_element(node, "is negative, which is not supported");
        return written * fx_;
    }

    double independent_amount() {
        constexpr const char* path = "IndependentAmount/IndependentAmountHeld";
        details_.expect("IndependentAmount/IndependentAmountType", "FIXED");
        const double held = amount(path);
        if (held > 0)
            warn(
                details_.optional(path),
                "is held in a segregated account, where ORE adds it to the value that is margined");
        return held;
    }

    /// In years. ORE counts calendar days.
    double margin_period() {
        const Node node = details_.optional("MarginPeriodOfRisk");
        if (!node.is_blank() && !names_its_unit(node.text))
            ore::refuse_element(node, in_quotes(node.text) + " is not a period like 10D or 2W");
        const Tenor period = node.is_blank() ? Tenor::days(14) : ore::tenor_in(node);
        const double years = period.count / (period.unit == Tenor::Unit::day ? 365.0 : 12.0);
        if (years > 2) ore::refuse_element(node, "must be at most 2 years");
        return years;
    }

    /// A bare number could be of business days, as in a credit file.
    static bool names_its_unit(std::string_view text) {
        return std::string_view("DWMYdwmy").find(text.back()) != std::string_view::npos;
    }

    void warn_of_unused_terms() {
        for (const Node& spread :
             details_.all("CollateralCompoundingSpreadReceive|CollateralCompoundingSpreadPay")) {
            if (ore::number_in(spread) != 0)
                warn(spread, "is not applied: collateral earns the market's `rate`");
        }
        if (details_.flag("ApplyInitialMargin", false))
            warn(details_.optional("ApplyInitialMargin"),
                 "is not applied: this file does not say how much margin");
        // These serve ORE's collateral adjustments, initial margin and capital.
        details_.ignore({"Index", "EligibleCollaterals/Currencies/Currency", "InitialMarginType",
                         "CalculateIMAmount", "CalculateVMAmount", "NonExemptIMRegulations"});
    }

    void warn(const Node& node, std::string_view what) {
        warnings_.push_back(located(file_, node.line, fmt::format("{}: {}", node.key, what)));
    }

    ore::Elements details_;
    const std::string& file_;
    std::vector<std::string>& warnings_;
    /// The price of the agreement's currency.
    double fx_ = 1;
};

NettingDefinition definition_in(ore::Elements set, const std::string& file, const Market& market) {
    const Node place = set.place();
    if (place.key != "NettingSet")
        throw InputError(located(file, place.line, place.key + ": is not a NettingSet"));
    const ore::NettingKey key = ore::netting_key_in(set);
    if (key.id.is_blank()) throw InputError(located(file, place.line, "NettingSetId: is missing"));
    NettingDefinition definition = {key.id.text, key.details, place.line};
    try {
        if (set.flag("ActiveCSAFlag", true)) {
            definition.collateral =
                AgreementReader(set.section("CSADetails"), file, definition.warnings).read(market);
        } else {
            set.ignore({"CSADetails//*"});
        }
        set.ignore({"RiskWeight"});
        set.refuse_unread();
    } catch (const NodeError& error) {
        definition.fault = located(file, error.line(), error.what());
    } catch (const FieldError& error) {
        definition.fault = located(file, place.line, error.what());
    }
    return definition;
}

}  // namespace

NettingTerms read_netting_terms(const std::string& path, const Market& market) {
    const TextFile file = read_text(path);
    const ore::LineIndex lines(file.text);
    const pugi::xml_document document = ore::document_in(file, lines, "NettingSetDefinitions");
    NettingTerms terms = {file.name, {}};
    std::map<std::string, std::size_t> first_lines;
    for (const pugi::xpath_node& element : document.select_nodes("/NettingSetDefinitions/*")) {
        const NettingDefinition& set =
            terms.sets.emplace_back(definition_in({element.node(), lines}, file.name, market));
        const auto [first, is_new] = first_lines.emplace(set.id + set.details, set.line);
        if (!is_new)
            throw InputError(located(file.name, set.line,
                                     fmt::format("NettingSetId: {} is defined on line {} too",
                                                 in_quotes(set.id), first->second)));
    }
    if (terms.sets.empty()) throw InputError(located(file.name, 1, "the file has no netting sets"));
    return terms;
}

}  // namespace ulam::io
