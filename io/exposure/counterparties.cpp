#include "io/exposure/counterparties.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/books/summary_rows.hpp"
#include "io/files/convert.hpp"
#include "io/files/json.hpp"
#include "io/files/record.hpp"
#include "io/files/table.hpp"
#include "io/markets/rates_reader.hpp"
#include "models/base/limits.hpp"

namespace ulam::io {
namespace {

constexpr auto party_fields = std::to_array<std::string_view>(
    {"netting_set", "counterparty", "payments_in_margin_period", "time", "tenor", "spread",
     "hazard_rate", "funding_spread", "recovery", "threshold", "own_threshold", "minimum_transfer",
     "margin_period", "independent_amount"});
/// Those that hold numbers, and of these the amounts and counts that a name has one of.
constexpr auto numeric_fields = std::span(party_fields).subspan<3>();
constexpr auto term_fields = std::span(party_fields).subspan<8>();

/// The rows of one name.
struct Party {
    std::string name;
    std::size_t line;
    std::map<std::string_view, double> terms = {};
    /// "spread" or "hazard_rate", and its quotes by time. A flat one has the time 0.
    std::string_view quoted = {};
    std::map<double, double> quotes = {};
    std::optional<double> funding_spread = {};
    std::optional<exposure::MarginPayments> payments = {};

    [[nodiscard]] std::optional<double> term(std::string_view field) const {
        const auto found = terms.find(field);
        return found == terms.end() ? std::nullopt : std::optional(found->second);
    }
};

double spread_in(const Node& node, std::string_view field, Notation notation) {
    double quote = 0;
    if (const std::optional<double> points = basis_points(node.text, notation)) {
        quote = *points;
    } else {
        convert(node, {field, notation}, quote);
    }
    require_non_negative(quote, field);
    require(quote < 1, field, "is 100% a year or more: write 120bp, 1.2% or 0.012");
    return quote;
}

double years_of_tenor(const Node& node, Notation notation, const Timeline& timeline) {
    if (const auto years = parse_tenor(node.text)) return *years;
    Time time;
    convert(node, {"time", notation}, time);
    return timeline.years(time, "time");
}

void add_quote(Record& row, Notation notation, const Timeline& timeline, Party& party) {
    const Node* spread = row.take("spread");
    const Node* hazard = row.take("hazard_rate");
    const Node* time = row.take("time");
    require(spread || hazard || !time, "spread", "is missing: a `time` needs it, or `hazard_rate`");
    if (!spread && !hazard) return;
    const std::string_view field = spread ? "spread" : "hazard_rate";
    require(!(spread && hazard) && (party.quoted.empty() || party.quoted == field), field,
            "a curve has either spreads or hazard rates");
    party.quoted = field;
    const double quote = spread_in(spread ? *spread : *hazard, field, notation);

    const double years = time ? years_of_tenor(*time, notation, timeline) : 0;
    require(!time || (years > same_time && years <= limits::years), "time",
            "must be after today, and within 200 years");
    require(party.quotes.emplace(years, quote).second, field, "is given twice for this name");
    require(party.quotes.size() == 1 || !party.quotes.contains(0), "time",
            "is missing: each row of a curve needs one");
}

/// No sum of money is written to three decimals.
Notation of_money(Notation notation) {
    for (Mark* mark : {&notation.point, &notation.comma}) {
        if (*mark == Mark::unknown) *mark = Mark::thousands;
    }
    return notation;
}

template <class Value>
void set_once(std::optional<Value>& term, Value value, std::string_view field) {
    require(term.value_or(value) == value, field,
            "differs from that of an earlier row of this name");
    term = value;
}

void add_terms(Record& row, Notation notation, Party& party) {
    if (const Node* node = row.take("funding_spread")) {
        require(party.name == "own", "funding_spread", "is ours, so it belongs on a row of `own`");
        set_once(party.funding_spread, spread_in(*node, "funding_spread", notation),
                 "funding_spread");
    }
    if (const Node* node = row.take("payments_in_margin_period")) {
        exposure::MarginPayments payments = {};
        convert(*node, {"payments_in_margin_period"}, payments);
        set_once(party.payments, payments, "payments_in_margin_period");
    }
    for (const std::string_view field : term_fields) {
        const Node* node = row.take(field);
        if (!node) continue;
        double number = HUGE_VAL;
        if (!field.ends_with("threshold") || !same_word(node->text, "none")) {
            convert(*node, {field, field == "recovery" ? notation : of_money(notation)}, number);
            require_non_negative(number, field);
            require(field == "recovery" || !node->text.ends_with('%'), field,
                    "cannot be a percentage");
        }
        require(field != "recovery" || number < 1, field, "must be below 1: write 40% or 0.4");
        require(field != "margin_period" || (number <= 520 && number == std::floor(number)), field,
                "must be a whole number of business days, at most 520");
        require(party.terms.emplace(field, number).first->second == number, field,
                "differs from that of an earlier row of this name");
    }
}

std::optional<exposure::Credit> credit_of(const Party& party, const ir::Curve& rate) {
    const std::optional<double> recovery = party.term("recovery");
    require(recovery || party.quotes.empty(), "recovery", "is missing: a credit curve needs it");
    if (!recovery) return std::nullopt;
    require(!party.quotes.empty(), "spread", "is missing: `recovery` needs it, or `hazard_rate`");
    // A quote with no time is of the swap that trades most.
    constexpr double usual_tenor = 5;
    std::vector<ir::Curve::Node> nodes;
    for (const auto& [time, quote] : party.quotes)
        nodes.push_back({time > 0 ? time : usual_tenor, quote});
    if (party.quoted == "spread") return exposure::credit_of_spreads(nodes, *recovery, rate);
    double before = 0;
    double total = 0;
    for (ir::Curve::Node& node : nodes) {
        total += node.quote * (node.time - std::exchange(before, node.time));
        node.quote = total / node.time;
    }
    return exposure::Credit{{ir::Curve::Kind::rate, nodes}, *recovery};
}

std::optional<exposure::Collateral> collateral_of(const Party& party) {
    if (party.terms.size() == party.terms.count("recovery") && !party.payments) return std::nullopt;
    const std::optional<double> threshold = party.term("threshold");
    const std::optional<double> days = party.term("margin_period");
    require(threshold.has_value(), "threshold",
            "is missing: collateral needs an amount, or `none`");
    require(days.has_value(), "margin_period", "is missing: collateral needs it, in business days");
    return exposure::Collateral{*threshold,
                                party.term("own_threshold").value_or(*threshold),
                                party.term("minimum_transfer").value_or(0),
                                party.term("independent_amount").value_or(0),
                                *days / business_days_a_year,
                                party.payments.value_or(exposure::MarginPayments::netted)};
}

bool is_party_field(std::string_view name) { return is_among(name, party_fields); }

std::size_t likeness_to_credit(const TextFile& file) {
    const std::optional<CsvReader> header = find_header(file.text, is_party_field);
    return header ? std::ranges::count_if(header->cells(), is_party_field, &Node::text) : 0;
}

class PartyReader {
public:
    PartyReader(const std::string& path, const Market& market, std::optional<DateOrder> order,
                Sheets& sheets)
        : file_(sheets.read(path, result_.warnings, likeness_to_credit)),
          timeline_(market.timeline()),
          rate_(rate_curve(market.rate.value_or(0.0), timeline_, "rate")),
          order_(order ? order : date_order_shown(file_.text)) {}

    Counterparties run() && {
        result_.file = file_.name;
        looks_like_json(file_.text) ? read_json() : read_csv();
        if (parties_.empty()) fail(1, "the file has no netting sets");
        for (const Party& party : parties_) {
            warn_of_units(party);
            try {
                const auto collateral = collateral_of(party);
                if (!same_word(party.name, "own")) {
                    result_.sets.push_back({party.name, {}, collateral, credit_of(party, rate_)});
                    continue;
                }
                require(!collateral, "threshold", "belongs to a netting set, as `own_threshold`");
                result_.own = credit_of(party, rate_);
                result_.funding_spread = party.funding_spread;
            } catch (const FieldError& error) {
                fail(party.line, error.what());
            }
        }
        return std::move(result_);
    }

private:
    [[noreturn]] void fail(std::size_t line, std::string_view what) const {
        throw InputError(located(file_.name, line, what));
    }

    /// People write 0.9 for 0.9%.
    void warn_of_units(const Party& party) {
        const auto warn_above = [&](double most, std::string_view field, double quote) {
            if (quote <= most) return;
            result_.warnings.push_back(
                located(file_.name, party.line,
                        fmt::format("{}: {} has {:g}% a year: for {:g}% write that with its sign",
                                    field, in_quotes(party.name), 100 * quote, quote)));
        };
        for (const auto& [time, quote] : party.quotes)
            warn_above(party.quoted == "spread" ? 0.25 : 0.5, party.quoted, quote);
        warn_above(0.1, "funding_spread", party.funding_spread.value_or(0));
    }

    void add_row(const Node& object, Notation notation) {
        notation.date_order = order_;
        try {
            require(object.kind == Node::Kind::object, "netting_sets", "each must be an object");
            Record row(object, party_fields);
            row.substitute("counterparty", "netting_set");
            row.substitute("tenor", "time");
            const Node* node = row.take("netting_set");
            require(node != nullptr, "netting_set", "is missing");
            std::string name;
            convert(*node, {"netting_set"}, name);
            if (same_word(name, "own")) name = "own";
            const auto [entry, is_new] = positions_.emplace(name, parties_.size());
            if (is_new) parties_.push_back({name, object.line});
            add_quote(row, notation, timeline_, parties_[entry->second]);
            add_terms(row, notation, parties_[entry->second]);
        } catch (const FieldError& error) {
            const auto* placed = dynamic_cast<const NodeError*>(&error);
            fail(placed ? placed->line() : object.line, error.what());
        }
    }

    void read_json() {
        const Node root = parse_json(file_);
        if (root.kind != Node::Kind::list)
            fail(root.line, "expected a list of objects, one for each row");
        for (const Node& row : root.items) add_row(row, {});
    }

    void read_csv() {
        const std::optional<CsvReader> header = find_header(file_.text, is_party_field);
        if (!header) fail(1, "found no header row with a 'netting_set' column");
        const std::span<const Node> names = header->cells();
        std::vector<std::size_t> numeric;
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::string& name = names[i].text;
            if (is_among(name, numeric_fields)) numeric.push_back(i);
            if (name.empty() || is_party_field(name)) continue;
            if (std::ranges::any_of(party_fields, [&](auto field) { return is_near(name, field); }))
                fail(header->line(), in_quotes(name) + ": " + suggestion(name, party_fields));
            result_.warnings.push_back(
                fmt::format("{}: the column {} is not read", file_.name, in_quotes(name)));
        }
        const Notation notation = find_notation(*header, numeric);
        const std::size_t widest = std::max(names.size(), usual_width(*header));
        ColumnSums sums;
        for (CsvReader rows = *header; rows.next();) {
            const std::span<const Node> cells = rows.cells();
            if (std::ranges::equal(cells, names, {}, &Node::text, &Node::text)) continue;
            const auto rest = cells.subspan(1);
            if (cells[0].text.starts_with('#') && std::ranges::all_of(rest, &Node::is_blank))
                continue;
            if (rows.has_open_quote()) fail(rows.line(), "row: a quote is opened and not closed");
            if (cells.size() < names.size() || cells.size() > widest ||
                !std::ranges::all_of(cells.subspan(names.size()), &Node::is_blank)) {
                fail(rows.line(),
                     fmt::format("row: has {} cells for {} columns", cells.size(), names.size()));
            }
            Node row = {Node::Kind::object, rows.line()};
            std::string_view label;
            std::vector<double> numbers;
            for (std::size_t i = 0; i < names.size(); ++i) {
                if (!is_party_field(names[i].text)) continue;
                row.items.emplace_back(cells[i]).key = names[i].text;
                if (std::ranges::count(numeric, i) == 0) {
                    if (label.empty() && !same_word(names[i].text, "payments_in_margin_period"))
                        label = cells[i].text;
                    continue;
                }
                const auto points = basis_points(cells[i].text, notation);
                numbers.push_back(points ? *points
                                         : parse_number(cells[i].text, of_money(notation)).value);
            }
            if (sums.is_total(label, numbers)) {
                result_.warnings.push_back(
                    located(file_.name, rows.line(), "is a row of totals, and is left out"));
                continue;
            }
            add_row(row, notation);
        }
    }

    Counterparties result_;
    TextFile file_;
    Timeline timeline_;
    ir::Curve rate_;
    std::optional<DateOrder> order_;
    std::vector<Party> parties_;
    std::map<std::string, std::size_t> positions_;
};

}  // namespace

Counterparties read_counterparties(const std::string& path, const Market& market,
                                   std::optional<DateOrder> order) {
    Sheets sheets;
    return read_counterparties(path, market, order, sheets);
}

Counterparties read_counterparties(const std::string& path, const Market& market,
                                   std::optional<DateOrder> order, Sheets& sheets) {
    return PartyReader(path, market, order, sheets).run();
}

}  // namespace ulam::io
