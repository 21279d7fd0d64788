#include "io/risk/histories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/books/currency_pair.hpp"
#include "io/risk/history_file.hpp"
#include "io/series/volumes.hpp"
#include "models/base/limits.hpp"
#include "models/dates/splits.hpp"

namespace ulam::io {
namespace {

using FactorKind = Factor::Kind;

/// What a series of this kind may be called, the likeliest first.
std::vector<std::string> usual_names(FactorKind kind, const std::string& name) {
    if (kind == FactorKind::spot)
        return {name + " adj close", "adj close " + name, name + " adjusted", name,
                name + " close",     "close " + name};
    if (kind == FactorKind::rate) return {name + " rate", "rate " + name};
    return {name + " vol", name + " iv", name + " implied vol", name + " volatility",
            "vol " + name};
}

/// Any other has a history only if a mapping names it.
bool is_usual(const Factor& factor) {
    return factor.tenor == 0 &&
           (factor.kind == FactorKind::spot || factor.kind == FactorKind::vol ||
            factor.kind == FactorKind::relative_vol || factor.kind == FactorKind::rate);
}

/// `factors`, and the unusual ones that the mappings give them, spelt as those are.
std::vector<Factor> with_mapped(std::span<const Factor> factors, std::span<const Mapping> mappings,
                                const std::string& currency) {
    std::vector<Factor> all(factors.begin(), factors.end());
    const auto respell = [&](std::string& name) {
        const auto found = std::ranges::find(
            factors, series_key(name), [](const Factor& one) { return series_key(one.name); });
        if (found != factors.end()) name = found->name;
        return name.empty() || found != factors.end();
    };
    for (const Mapping& mapping : mappings) {
        Factor factor = mapping.factor;
        if (is_usual(factor)) continue;
        if (factor.kind == FactorKind::rate && factor.name.empty()) factor.name = currency;
        if (respell(factor.name) && respell(factor.other)) all.push_back(std::move(factor));
    }
    return all;
}

struct Search {
    Mapping mapping;
    std::vector<std::string> own;
    std::vector<std::string> proxy = {};
};

Search search_for(const Factor& factor, const std::multimap<std::string, const Mapping*>& mappings,
                  const std::string& currency) {
    Search search = {{factor},
                     is_usual(factor) ? usual_names(factor.kind, factor.name)
                                      : std::vector{risk::label_of(factor)}};
    const bool is_home_rate = factor.kind == FactorKind::rate && factor.name == currency;
    if (is_home_rate && is_usual(factor)) search.own.emplace_back("rate");
    for (const std::string& key :
         {is_home_rate ? "" : series_key(factor.name), series_key(factor.name)}) {
        for (auto [at, end] = mappings.equal_range(key); at != end; ++at) {
            const Factor& mapped = at->second->factor;
            if (mapped.kind == factor.kind && mapped.tenor == factor.tenor &&
                series_key(mapped.other) == series_key(factor.other))
                search.mapping = *at->second;
        }
    }
    search.mapping.factor = factor;
    const auto written = [&](const std::string& name) {
        return factor.kind == FactorKind::spot ? usual_names(factor.kind, name) : std::vector{name};
    };
    if (!search.mapping.series.empty()) search.own = written(search.mapping.series);
    if (!search.mapping.proxy.empty()) search.proxy = written(search.mapping.proxy);
    return search;
}

/// Nothing if the levels could be either.
std::optional<Unit> evident_unit(const risk::Series& series, FactorKind kind) {
    std::vector<double> sizes;
    double steps = 0;
    for (std::size_t i = 0; i < series.levels.size(); ++i) {
        sizes.push_back(std::abs(series.levels[i]));
        if (i > 0) steps += std::abs(series.levels[i] - series.levels[i - 1]);
    }
    std::sort(sizes.begin(), sizes.end());
    if (kind == FactorKind::correlation) return sizes.back() > 1 ? Unit::percent : Unit::fraction;
    if (!risk::is_like_a_rate(kind))
        return sizes[sizes.size() / 2] > 3 ? Unit::percent : Unit::fraction;
    if (sizes.back() > 1) return Unit::percent;
    const bool is_calm = sizes.back() < 0.25 && steps < 0.002 * static_cast<double>(sizes.size());
    return is_calm ? std::optional(Unit::fraction) : std::nullopt;
}

class SeriesFinder {
public:
    explicit SeriesFinder(Histories& result) : result_(result) {}

    void add(std::vector<Quotes> file) {
        for (Quotes& quotes : file) by_key_[series_key(quotes.name)].push_back(std::move(quotes));
    }

    /// In fractions. Empty if none of `names` is there.
    risk::Series find(std::span<const std::string> names, const Mapping& mapping) {
        const Factor& factor = mapping.factor;
        for (const std::string& name : names) {
            const auto found = by_key_.find(series_key(name));
            if (found == by_key_.end()) continue;
            std::vector<const Quotes*> parts;
            // The book may have both ABC and abc.
            const bool is_exact = std::ranges::count(found->second, name, &Quotes::name) > 0;
            for (const Quotes& quotes : found->second) {
                if (is_exact && quotes.name != name && quotes.guess.empty() &&
                    quotes.file == std::ranges::find(found->second, name, &Quotes::name)->file) {
                    continue;
                }
                parts.push_back(&quotes);
                if (quotes.days_moved != 0) redated.emplace(quotes.file, quotes.days_moved);
                if (quotes.guess.empty()) continue;
                result_.notes.push_back(fmt::format("{} is taken from {}.", name, quotes.guess));
            }
            risk::Series series = joined(parts, factor.kind);
            if (factor.kind == FactorKind::spot) apply_splits(series, parts, name);
            if (!is_relative(factor.kind) && !series.dates.empty())
                to_fractions(series, *parts.front(), mapping);
            return series;
        }
        return {};
    }

private:
    risk::Series joined(std::span<const Quotes* const> parts, FactorKind kind) {
        std::vector<std::pair<const DatedLevel*, const Quotes*>> points;
        for (const Quotes* part : parts) {
            for (const DatedLevel& point : part->points) points.emplace_back(&point, part);
        }
        std::ranges::stable_sort(points, {}, [](const auto& entry) { return entry.first->date; });
        risk::Series series;
        std::size_t impossible = 0;
        std::string first_impossible;
        for (std::size_t i = 0, kept = 0; i < points.size(); ++i) {
            const auto [point, part] = points[i];
            if (std::abs(point->level) > limits::largest_spot ||
                ((is_relative(kind) || kind == FactorKind::vol) &&
                 point->level < limits::smallest_spot)) {
                if (impossible++ > 0) continue;
                first_impossible =
                    located(part->file, point->line,
                            fmt::format("{}: {} cannot be a level", part->name, point->level));
            } else if (series.dates.empty() || series.dates.back() != point->date) {
                series.dates.push_back(point->date);
                series.levels.push_back(point->level);
                kept = i;
            } else if (series.levels.back() != point->level) {
                throw InputError(located(
                    part->file, point->line,
                    fmt::format("{}: is {} on {}, but {}:{} says {}", part->name, point->level,
                                to_string(point->date), points[kept].second->file,
                                points[kept].first->line, series.levels.back())));
            }
        }
        if (impossible >= 10 && 4 * impossible > points.size()) {
            throw InputError(fmt::format(
                "{}, nor can {} more of the {}: a history has prices or levels, not returns",
                first_impossible, impossible - 1, points.size()));
        }
        if (impossible > 0) {
            result_.warnings.push_back(
                first_impossible +
                (impossible == 1 ? " (it is left out)"
                                 : fmt::format(" (it and {} more are left out)", impossible - 1)));
        }
        return series;
    }

    /// Adjusts for those that are marked, and keeps what tells others from crashes.
    void apply_splits(risk::Series& series, std::span<const Quotes* const> parts,
                      const std::string& name) {
        for (const Quotes* part : parts) {
            std::ranges::copy(heavy_falls(part->points), std::back_inserter(series.heavy_falls));
            for (const DatedLevel& mark : part->splits) {
                const auto split = shown_split({series.dates, series.levels},
                                               {mark.date, mark.level}, part->is_adjusted);
                if (!split) continue;
                adjust_for(*split, series.dates, series.levels);
                const std::string note = fmt::format(
                    "The closes of {} before {} are divided by {:g}, for the {} split that {}:{} "
                    "marks.",
                    name, to_string(split->date), split->ratio, split_terms(split->ratio),
                    part->file, mark.line);
                // One series may be the proxy of many.
                if (std::ranges::count(result_.notes, note) == 0) result_.notes.push_back(note);
            }
        }
    }

    void to_fractions(risk::Series& series, const Quotes& quotes, const Mapping& mapping) {
        const FactorKind kind = mapping.factor.kind;
        const std::optional<Unit> unit = quotes.has_percent_signs ? Unit::fraction
                                         : mapping.unit           ? mapping.unit
                                                                  : evident_unit(series, kind);
        if (!unit) {
            throw InputError(fmt::format(
                "{}: {}: could be in percent or in fractions: give its unit in a --mapping file",
                quotes.file, quotes.name));
        }
        if (unit == Unit::percent) {
            for (double& level : series.levels) level /= 100;
            if (!mapping.unit) in_percent.insert(quotes.name);
        }
        const auto [least, most] = std::ranges::minmax(series.levels);
        const double largest = std::max(most, -least);
        if (largest > (kind == FactorKind::rate ? limits::rate : limits::vol)) {
            const std::string fault =
                fmt::format("{}: {}: reaches {:.6g}%, so it is no {}", quotes.file, quotes.name,
                            100 * largest, kind == FactorKind::rate ? "rate" : "volatility");
            if (!mapping.place.empty()) throw InputError(fault);
            result_.warnings.push_back(fault + " (it is left out)");
            in_percent.erase(quotes.name);
            series = {};
        }
    }

    Histories& result_;
    std::map<std::string, std::vector<Quotes>> by_key_;

public:
    /// Judged so by their size.
    std::set<std::string> in_percent;
    /// Files whose stamps are a day out, and the days that were added to them.
    std::set<std::pair<std::string, int>> redated;
};

risk::Series series_of(const Search& search, SeriesFinder& finder, Histories& result) {
    const Mapping& mapping = search.mapping;
    const std::string label = risk::label_of(mapping.factor);
    const auto find = [&](const std::vector<std::string>& names, const char* field,
                          const std::string& written) {
        risk::Series series = finder.find(names, mapping);
        if (series.dates.empty() && !written.empty()) {
            result.warnings.push_back(fmt::format("{}: {}: {} is not in the history", mapping.place,
                                                  field, in_quotes(written)));
        }
        return series;
    };
    risk::Series own = find(search.own, "series", mapping.series);
    if (!own.dates.empty() && !mapping.series.empty())
        result.notes.push_back(fmt::format("{} is the series {}.", label, mapping.series));
    const risk::Series proxy = find(search.proxy, "proxy", mapping.proxy);
    if (proxy.dates.empty()) return own;

    risk::Series filled = risk::filled_from(own, proxy, mapping.beta, mapping.factor.kind);
    if (filled.dates.size() > own.dates.size()) {
        result.notes.push_back(fmt::format(
            "{} moves by {:g} times {} on the {} dates of the history on which it has no level.",
            label, mapping.beta, mapping.proxy, filled.dates.size() - own.dates.size()));
    } else if (proxy.dates.front() < own.dates.front() || proxy.dates.back() > own.dates.back()) {
        result.warnings.push_back(
            fmt::format("{}: proxy: is not used, since {} and {} do not overlap", mapping.place,
                        label, mapping.proxy));
    }
    return filled;
}

}  // namespace

Histories read_histories(std::span<const HistorySource> sources, std::span<const Factor> factors,
                         std::span<const Mapping> mappings, const std::string& currency,
                         Sheets* sheets) {
    std::multimap<std::string, const Mapping*> by_name;
    for (const Mapping& mapping : mappings)
        by_name.emplace(series_key(mapping.factor.name), &mapping);
    std::vector<Search> searches;
    WantedSeries wanted;
    std::size_t spots = 0;
    for (const Factor& factor : with_mapped(factors, mappings, currency)) {
        const Search& search = searches.emplace_back(search_for(factor, by_name, currency));
        for (const auto* names : {&search.own, &search.proxy}) {
            for (const std::string& name : *names) {
                wanted.keys.insert(series_key(name));
                if (factor.kind == FactorKind::spot) wanted.spot_keys.insert(series_key(name));
            }
        }
        if (factor.kind == FactorKind::spot && !parse_currency_pair(factor.name))
            wanted.only_name = ++spots == 1 ? factor.name : "";
    }
    // In a book of currencies, those that a trade has a volatility of, or else all, are its own.
    for (const FactorKind kind : {FactorKind::vol, FactorKind::spot}) {
        if (spots > 0 || std::ranges::count(factors, kind, &Factor::kind) != 1) continue;
        wanted.only_name = std::ranges::find(factors, kind, &Factor::kind)->name;
        break;
    }

    for (const Search& search : searches) {
        const Mapping& mapping = search.mapping;
        for (const std::string& name : {mapping.series, mapping.proxy}) {
            if (mapping.factor.kind == FactorKind::spot ||
                !wanted.spot_keys.contains(series_key(name)))
                continue;
            throw InputError(fmt::format("{}: {} is a price, so it cannot serve for {}",
                                         mapping.place, in_quotes(name),
                                         risk::label_of(mapping.factor)));
        }
    }

    Histories result;
    for (const Search& search : searches) by_name.erase(series_key(search.mapping.factor.name));
    by_name.erase("");
    if (!by_name.empty()) {
        const Mapping& first = *by_name.begin()->second;
        result.notes.push_back(fmt::format(
            "{}: name: {} is not in the book, so it is not used{}.", first.place,
            in_quotes(first.factor.name),
            by_name.size() > 1 ? fmt::format("; nor are {} more rows", by_name.size() - 1) : ""));
    }
    SeriesFinder finder(result);
    for (const auto& [path, name] : sources) {
        const TextFile file =
            sheets ? sheets->read(path, result.warnings, likeness_to_dated_rows) : read_text(path);
        finder.add(read_history_file(file, name, wanted, result.warnings));
    }
    for (const Search& search : searches) {
        risk::Series series = series_of(search, finder, result);
        if (!series.dates.empty())
            result.found.push_back(
                {search.mapping.factor, std::move(series), search.mapping.beta == 0});
    }
    for (const auto& [file, days] : finder.redated) {
        result.notes.push_back(fmt::format(
            "{} has {}, so its times are on another clock than its market's: each such level is "
            "dated a day {}.",
            file,
            days > 0 ? "late stamps on Sundays and none on Fridays"
                     : "early stamps on Saturdays and none on Mondays",
            days > 0 ? "later" : "earlier"));
    }
    if (!finder.in_percent.empty()) {
        const std::size_t others = finder.in_percent.size() - 1;
        result.notes.push_back(fmt::format("Read as percent, judging by size: {}{}.",
                                           *finder.in_percent.begin(),
                                           others > 0 ? fmt::format(" and {} more", others) : ""));
    }
    return result;
}

}  // namespace ulam::io
