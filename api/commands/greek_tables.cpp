#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "api/commands/valuation.hpp"
#include "engine/exact/quote_greeks.hpp"

namespace ulam::commands {
namespace {

constexpr std::array<std::string_view, 5> usual_greeks = {"delta", "gamma", "vega", "theta", "rho"};

std::size_t rank_of(std::string_view name) {
    return std::ranges::find(usual_greeks, name) - usual_greeks.begin();
}
bool is_of_a_currency(std::string_view name) {
    return name == "rho_by_curve" || name == "fx_delta";
}

std::string with_error(double value, double error) {
    const int decimals = doc::decimals_for(std::max(error, 1e-6 * std::abs(value)));
    return io::with_commas(value + 0.0, decimals) +
           (error > 0 ? " ± " + io::with_commas(error, decimals) : "");
}

/// A Greek that has no error to say which digits count needs few on a page.
std::string in_fewer_digits(const std::string& cell, std::size_t /*row*/) {
    return cell.find("±") == std::string::npos ? page::plain_figures(cell, 5) : cell;
}

std::optional<Date> date_of(const SensitivityKey& key, const Market& market) {
    return market.date && key.time > 0 ? std::optional(market.timeline().date_at(key.time).date)
                                       : std::nullopt;
}

/// What tells it from others of its name. A pillar has its date, or else its years.
std::string where_of(const SensitivityKey& key, const Market& market) {
    std::string text = key.underlying + (key.other.empty() ? "" : "/" + key.other);
    if (key.time > 0)
        text += ' ' +
                (market.date ? to_string(*date_of(key, market)) : fmt::format("{:.4g}y", key.time));
    if (key.strike > 0) text += fmt::format(" {:g}", key.strike);
    return std::string(io::trim(text));
}

/// Rates of different currencies do not add up, so where there are several, each stands alone. The
/// thousands of nodes of a surface give way to its buckets.
bool is_shown(const SensitivityKey& key, const std::vector<NetSensitivity>& greeks) {
    if (key.name != "rho" && key.name != "rho_by_curve") return key.name != "vega_by_node";
    const auto is_of_a_curve = [](const NetSensitivity& one) {
        return one.key.name == "rho_by_curve";
    };
    return (std::ranges::count_if(greeks, is_of_a_curve) > 1) == (key.name == "rho_by_curve");
}

/// Delta stays in units of the underlying, whatever its currency.
std::vector<NetSensitivity> position_greeks(const Priced& priced, const Line& line) {
    std::vector<NetSensitivity> result;
    if (!line.trade || !priced.price(line).greeks) return result;
    for (const Sensitivity& greek : priced.price(line).greeks->list) {
        const double quantity = line.trade->quantity * greek.to_units;
        const double to_desk = priced.units(line) * greek.to_desk;
        result.push_back({greek.key, quantity * greek.value, std::abs(quantity) * greek.std_error,
                          to_desk * greek.value, std::abs(to_desk) * greek.std_error});
    }
    return result;
}

/// Nests values by name, then underlying, then the other of a pair. Pillars and nodes are lists.
/// `items` are in the order of their keys, or at least grouped as those are.
template <class Item, class ValueOf>
io::JsonObject nested(std::span<const Item> items, const Market& market, const ValueOf& value_of,
                      int depth = 0) {
    const auto part = [](const Item& item, int level) -> std::string_view {
        return level == 0   ? item.key.name
               : level == 1 ? item.key.underlying
               : level == 2 ? item.key.other
                            : std::string_view();
    };
    io::JsonObject object;
    for (std::size_t count = 0; !items.empty(); items = items.subspan(count)) {
        const std::string_view name = part(items[0], depth);
        for (count = 1; count < items.size() && part(items[count], depth) == name;) ++count;
        if (!part(items[0], depth + 1).empty()) {
            object.add(name, nested(items.first(count), market, value_of, depth + 1));
        } else if (items[0].key.time == 0) {
            object.add(name, std::invoke(value_of, items[0]));
        } else {
            std::vector<io::JsonObject> nodes;
            for (const Item& item : items.first(count)) {
                nodes.emplace_back().add("time", item.key.time);
                if (market.date) nodes.back().add("date", to_string(*date_of(item.key, market)));
                if (item.key.strike > 0) nodes.back().add("strike", item.key.strike);
                nodes.back().add("value", std::invoke(value_of, item));
            }
            object.add(name, nodes);
        }
    }
    return object;
}

struct CheckedGreek : Sensitivity, cpu_ref::GreekCheck {
    /// With a word on the reference, if that is not independent.
    std::string judged;
    std::string_view id;
};

std::vector<CheckedGreek> checked_greeks(const Priced& priced, const Line& line) {
    std::vector<CheckedGreek> result;
    if (!line.trade) return result;
    const cpu_ref::Check& check = priced.checks->trades[line.place];
    for (const cpu_ref::GreekCheck& one : check.greeks) {
        result.push_back({priced.price(line).greeks->list[one.place], one,
                          fmt::format("{}{}", word_of(one.verdict),
                                      check.greeks_by_own_bumps ? " (not independent)" : ""),
                          line.trade->id});
    }
    return result;
}

/// `rows` have a `key`.
template <class Row>
void add_key_columns(const doc::Rows<Row>& rows, const Market& market) {
    rows.add("other",
             [](const Row& row) { return doc::when(!row.key.other.empty(), row.key.other); })
        .if_any();
    rows.add("time", [](const Row& row) { return doc::when(row.key.time > 0, row.key.time); })
        .if_any();
    rows.add("date", [&market](const Row& row) { return date_of(row.key, market); }).if_any();
    rows.add("strike", [](const Row& row) { return doc::when(row.key.strike > 0, row.key.strike); })
        .if_any();
}

/// The usual Greeks have a row for each trade and underlying, and the others one each.
void add_tables_for_people(const Priced& priced, std::span<const Line> lines,
                           doc::Document& document) {
    // An id, an underlying and delta in units, then the usual ones.
    using UsualRow = std::array<std::string, 3 + usual_greeks.size()>;
    std::vector<UsualRow> usual;
    // An id and a pair, then its deltas.
    using PairRow = std::array<std::string, 2 + pair_deltas.size()>;
    std::vector<PairRow> pairs;
    std::vector<std::array<std::string, 4>> others;
    const auto add = [&](const std::string& id, const std::vector<NetSensitivity>& greeks,
                         bool is_book) {
        std::map<std::string, UsualRow> by_underlying;
        std::map<std::string, PairRow> by_pair;
        for (const NetSensitivity& greek : greeks) {
            if (!is_shown(greek.key, greeks)) continue;
            const std::string cell = with_error(greek.desk_value, greek.desk_std_error);
            if (const auto* found = std::ranges::find(pair_deltas, greek.key.name);
                found != pair_deltas.end()) {
                const std::string& pair = greek.key.underlying;
                by_pair.emplace(pair, PairRow{id, pair})
                    .first->second[2 + (found - pair_deltas.begin())] = cell;
                continue;
            }
            const std::size_t rank = rank_of(greek.key.name);
            if (rank == usual_greeks.size()) {
                others.push_back(
                    {id, desk_name(greek.key.name), where_of(greek.key, priced.book.market), cell});
                continue;
            }
            // Theta and rho have no underlying, and in a trade share the first one's row.
            const std::string& name = greek.key.underlying.empty() && !is_book
                                          ? greeks.front().key.underlying
                                          : greek.key.underlying;
            UsualRow& row = by_underlying.emplace(name, UsualRow{id, name}).first->second;
            row[3 + rank] = cell;
            if (rank == 0) row[2] = with_error(greek.value, greek.std_error);
        }
        for (auto& entry : by_underlying) usual.push_back(std::move(entry.second));
        for (auto& entry : by_pair) pairs.push_back(std::move(entry.second));
    };
    for (const Line& line : lines) {
        if (line.trade) add(line.trade->id, position_greeks(priced, line), false);
    }
    add("(book)", net_greeks_shown(priced, lines), true);
    const auto fill = [&](const char* title, auto rows, const doc::Texts& titles,
                          std::size_t labels) {
        const doc::Rows table(document.table("", doc::people), std::move(rows));
        table.table.page_title = title;
        for (std::size_t i = 0; i < titles.size(); ++i) {
            doc::Column& column = table.add(titles[i], [i](const auto& row) { return row[i]; });
            column.is_figure = i >= labels;
            if (column.is_figure) column.reworded(in_fewer_digits);
            if (titles[i] == "sensitivity") column.of_names();
        }
        table.table.weight =
            table.of([](const auto& row) { return row[0] == "(book)" ? 1.0 : 0.0; });
        table.table.order = "book's and the first";
    };
    doc::Texts titles = {"id", "underlying", "delta"};
    for (const std::string_view name : usual_greeks) titles.push_back(desk_name(name));
    fill("Greeks", std::move(usual), titles, 2);
    titles = {"id", "pair"};
    titles.insert(titles.end(), pair_deltas.begin(), pair_deltas.end());
    fill("Deltas to currency pairs, in the first currency of each", std::move(pairs), titles, 2);
    fill("Other sensitivities", std::move(others), {"id", "sensitivity", "to", "value"}, 3);
}

doc::Texts conventions_of(const Priced& priced, bool desk_units) {
    const MarketTraits traits(priced.book);
    doc::Texts lines = {
        desk_units ? "Greeks are of positions, in the book's currency. Delta is in units of the "
                     "underlying, and cash delta is that times the spot. Gamma is for 1% of the "
                     "spot, theta for a calendar day, a rate's Greek for a basis point, and any "
                     "other for 0.01"
                   : "Greeks are plain derivatives of one unit: per 1.0 of a volatility or a rate, "
                     "and per year",
        fmt::format(
            "A spot move holds fixed {}, and levels that are fixed today or default to today's "
            "spot",
            traits.has_surface
                ? fmt::format(
                      "the implied volatility at each {}, every other parameter of the model",
                      word_of(priced.settings.sticky))
                : "the model's parameters")};
    if (std::ranges::any_of(priced.valuation.greeks,
                            [](const NetSensitivity& one) { return is_pair_delta(one.key.name); }))
        lines.emplace_back(
            "A pair's spot and forward deltas are amounts of its first currency, plain or "
            "premium-adjusted (pa), and its delta as quoted is in the pair's convention at each "
            "expiry. Hedge a pair by those or by the FX delta: delta, cash delta and gamma are of "
            "each trade's value in its own currency, converted at a fixed rate");
    if (traits.has_pillars)
        lines.emplace_back(
            "Theta leaves spots as they are, pillars that are dates on their dates, and pillars in "
            "years at their distance");
    if (traits.has_random_variance)
        lines.emplace_back(
            "Under Heston and Bates, vega is for a parallel shift of the square roots of v0 and "
            "theta");
    return lines;
}

/// The book's `rho_by_quote` reads as a whole hedge, so it must say what it lacks.
void note_trades_without_quotes(const Priced& priced, std::span<const Line> lines,
                                doc::Document& document) {
    const auto is_by_quote = [](const auto& greek) { return greek.key.name == "rho_by_quote"; };
    if (!QuoteGreeks::applies_to(priced.book.market) ||
        std::ranges::none_of(priced.valuation.greeks, is_by_quote))
        return;
    const auto has_rho = [](const Sensitivity& greek) {
        return greek.key.name == "rho" && greek.value != 0;
    };
    const auto count = std::ranges::count_if(lines, [&](const Line& line) {
        if (!line.trade || is_rate_product(line.trade->terms) || !priced.price(line).greeks)
            return false;
        const std::vector<Sensitivity>& list = priced.price(line).greeks->list;
        return std::ranges::any_of(list, has_rho) && std::ranges::none_of(list, is_by_quote);
    });
    if (count == 0) return;
    document.omissions.push_back(fmt::format(
        "The book's rho by quote leaves out {} of the trades on underlyings. --greeks=first "
        "adds those on quoted curves, but for quantos.",
        count));
    document.notes.push_back(document.omissions.back());
}

}  // namespace

std::vector<NetSensitivity> net_greeks_shown(const Priced& priced, std::span<const Line> lines) {
    std::map<std::string_view, double> gross;
    for (const Line& line : lines) {
        if (!line.trade || !priced.price(line).greeks) continue;
        for (const Sensitivity& sum : priced.price(line).greeks->sums)
            gross[sum.key.name] += std::abs(priced.units(line) * sum.value);
    }
    std::vector<NetSensitivity> greeks = priced.valuation.greeks;
    for (NetSensitivity& net : greeks) {
        if (std::abs(net.desk_value) < 1e-10 * gross[net.key.name]) net.value = net.desk_value = 0;
    }
    return greeks;
}

void add_greek_columns(const Priced& priced, const TradeRows& trades) {
    const Market& market = priced.book.market;
    const auto add = [&](const std::string& name, auto get) -> doc::Column& {
        return trades.add(name, [priced, get](const Line& line) {
            const std::optional<TradeGreeks>& greeks = priced.price(line).greeks;
            return greeks ? std::optional(get(*greeks, line)) : std::nullopt;
        });
    };
    add("greeks", [&market](const TradeGreeks& own, const Line&) {
        return nested<Sensitivity>(own.list, market, &Sensitivity::value);
    });
    add("greek_errors", [&market](const TradeGreeks& own, const Line&) {
        return nested<Sensitivity>(own.list, market, &Sensitivity::std_error);
    });

    // Flat formats sum a Greek over a trade's underlyings, pillars and nodes. Where any trade has
    // several parts, or the part is a currency, a third column lists them.
    std::map<std::pair<std::size_t, std::string_view>, bool> has_parts;
    for (const Line& line : trades.lines()) {
        std::map<std::string_view, int> counts;
        for (const NetSensitivity& greek : position_greeks(priced, line)) {
            const std::string_view name = greek.key.name;
            // A row's `rho` is of one curve, so it is kept too.
            if (name == "rho" || is_shown(greek.key, priced.valuation.greeks))
                has_parts[{rank_of(name), name}] |= ++counts[name] > 1 || is_of_a_currency(name);
        }
    }
    add("delta", [](const TradeGreeks& own, const Line& line) {
        const auto is_delta = [](const Sensitivity& one) { return one.key.name == "delta"; };
        const auto delta = std::ranges::find_if(own.list, is_delta);
        return std::ranges::count_if(own.list, is_delta) == 1
                   ? std::optional(line.trade->quantity * delta->to_units * delta->value)
                   : std::nullopt;
    }).only(doc::flat);
    for (const auto& [ranked, is_in_parts] : has_parts) {
        const std::string_view name = ranked.second;
        for (const bool is_error : {false, true}) {
            add(desk_name(name) + (is_error ? "_std_error" : ""), [=](const TradeGreeks& own,
                                                                      const Line& line) {
                const auto sum = std::ranges::find(
                    own.sums, name, [](const Sensitivity& one) { return one.key.name; });
                const double units = priced.units(line);
                return sum == own.sums.end()
                           ? std::nullopt
                           : std::optional(is_error ? std::abs(units) * sum->std_error
                                                    : units * sum->value);
            }).only(doc::flat);
        }
        if (!is_in_parts) continue;
        add(desk_name(name) + "_parts", [priced, name](const TradeGreeks&, const Line& line) {
            doc::Texts parts;
            for (const NetSensitivity& greek : position_greeks(priced, line)) {
                if (greek.key.name == name)
                    parts.push_back(fmt::format("{}: {:.7g} ± {:.2g}",
                                                where_of(greek.key, priced.book.market),
                                                greek.desk_value, greek.desk_std_error));
            }
            return parts;
        }).only(doc::flat);
    }
    add("greeks_method", [](const TradeGreeks& own, const Line&) {
        return own.method;
    }).only(doc::programs);
    add("greeks_paths", [](const TradeGreeks& own, const Line&) {
        return own.paths;
    }).only(doc::json);
    if (!priced.checks) return;

    add("greek_references", [priced](const TradeGreeks&, const Line& line) {
        return nested<CheckedGreek>(checked_greeks(priced, line), priced.book.market,
                                    &CheckedGreek::reference);
    });
    add("greek_verdicts", [priced](const TradeGreeks&, const Line& line) {
        return nested<CheckedGreek>(checked_greeks(priced, line), priced.book.market,
                                    [](const CheckedGreek& one) { return word_of(one.verdict); });
    });
    add("greek_verdicts", [priced](const TradeGreeks&, const Line& line) {
        doc::Texts verdicts;
        for (const CheckedGreek& one : checked_greeks(priced, line))
            verdicts.push_back(fmt::format("{}{}{}: {}", one.key.name,
                                           one.key.underlying.empty() ? "" : " ",
                                           one.key.underlying, one.judged));
        return verdicts;
    }).only(doc::flat);
    add("greek_references_note", [priced](const TradeGreeks&, const Line& line) {
        return doc::when<std::string_view>(priced.checks->trades[line.place].greeks_by_own_bumps,
                                           "Ulam's own bumps, which are not independent");
    }).only(doc::json);
}

void add_greek_tables(const Priced& priced, const TradeRows& trades, doc::Table& total,
                      doc::Document& document) {
    const Market& market = priced.book.market;
    const Valuation& valuation = priced.valuation;
    total.add("greeks", nested<NetSensitivity>(valuation.greeks, market, &NetSensitivity::value));
    total.add("greek_errors",
              nested<NetSensitivity>(valuation.greeks, market, &NetSensitivity::std_error));
    total.add("greeks_complete", valuation.greeks_complete);
    add_tables_for_people(priced, trades.lines(), document);
    note_trades_without_quotes(priced, trades.lines(), document);

    struct OfTrade {
        const std::string& id;
        const SensitivityKey& key;
        const Sensitivity& greek;
    };
    std::vector<OfTrade> list;
    std::vector<CheckedGreek> checked;
    std::size_t bumped = 0;
    for (const Line& line : trades.lines()) {
        if (!line.trade || !priced.price(line).greeks) continue;
        for (const Sensitivity& greek : priced.price(line).greeks->list)
            list.push_back({line.trade->id, greek.key, greek});
        if (priced.checks)
            std::ranges::move(checked_greeks(priced, line), std::back_inserter(checked));
        bumped +=
            priced.price(line).steps > 0 && priced.price(line).greeks->method == GreeksMethod::bump
                ? 1
                : 0;
    }
    const doc::Rows of_trades(document.table("greeks", doc::flat), std::move(list));
    of_trades.add("id", [](const OfTrade& row) { return row.id; });
    of_trades.add("greek", [](const OfTrade& row) { return row.key.name; });
    of_trades.add("underlying", [](const OfTrade& row) { return row.key.underlying; });
    of_trades.add("value", [](const OfTrade& row) { return row.greek.value; });
    of_trades.add("std_error", [](const OfTrade& row) { return row.greek.std_error; });
    add_key_columns(of_trades, market);
    const doc::Rows net(document.table("net_greeks", doc::flat), valuation.greeks);
    net.add("greek", [](const NetSensitivity& row) { return desk_name(row.key.name); });
    net.add("underlying", [](const NetSensitivity& row) { return row.key.underlying; });
    net.add("value", &NetSensitivity::desk_value);
    net.add("std_error", &NetSensitivity::desk_std_error);
    add_key_columns(net, market);

    const doc::Rows checks(document.table("", doc::people), std::move(checked));
    const auto in_brief = [](double number, std::size_t) { return fmt::format("{:.6g}", number); };
    checks.add("id", &CheckedGreek::id);
    checks.add("derivative", [](const CheckedGreek& row) { return row.key.name; }).of_names();
    checks.add("underlying", [](const CheckedGreek& row) { return row.key.underlying; });
    checks
        .add("of one unit",
             [](const CheckedGreek& row) { return with_error(row.value, row.std_error); })
        .is_figure = true;
    checks.add("reference", &CheckedGreek::reference).shown(in_brief);
    checks.add("allowed", &CheckedGreek::allowed).unless_zero().shown(in_brief);
    checks.add("verdict", &CheckedGreek::judged).of_names();
    checks.table.page_title = "Greeks beside their references";
    checks.table.tone = checks.of([](const CheckedGreek& row) { return tone_of(row.verdict); });
    checks.table.weight = [tone = checks.table.tone](std::size_t row) {
        return static_cast<double>(tone(row));
    };
    checks.table.order = "worst";

    std::map<std::string, doc::Texts> by_underlying;
    for (const NetSensitivity& greek : valuation.greeks) {
        const std::string_view name = greek.key.name;
        if ((rank_of(name) < usual_greeks.size() || is_of_a_currency(name)) &&
            is_shown(greek.key, valuation.greeks))
            by_underlying[greek.key.underlying].push_back(
                desk_name(name) + " " + with_error(greek.desk_value, greek.desk_std_error));
    }
    for (const auto& [underlying, cells] : by_underlying)
        document.digest.push_back(fmt::format("Net{}{}: {}", underlying.empty() ? "" : " in ",
                                              underlying, fmt::join(cells, "; ")));
    document.run.add("greeks_conventions", conventions_of(priced, false)).only(doc::json);
    std::ranges::move(conventions_of(priced, true), std::back_inserter(document.notes));
    if (bumped > 0)
        document.notes.push_back(fmt::format(
            "Greeks: {} of the simulated trades by bumping, any others by adjoint", bumped));
    if (!valuation.greeks_complete || !document.refusals.empty())
        document.notes.emplace_back("The book's Greeks are partial: some trades have none");
}

}  // namespace ulam::commands
