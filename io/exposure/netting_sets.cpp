#include "io/exposure/netting_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/text/spelling.hpp"
#include "io/text/text.hpp"

namespace ulam::io {
namespace {

std::optional<std::size_t> netting_column(const Book& book,
                                          const std::optional<std::string>& wanted) {
    const std::vector<std::string>& columns = book.extra_columns;
    const std::vector<std::string> names =
        wanted ? std::vector{*wanted} : std::vector<std::string>{"netting_set", "counterparty"};
    for (const std::string& name : names) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (same_word(columns[i], name)) return i;
        }
        for (const std::string& column : columns) {
            if (!is_near(column, name)) continue;
            throw InputError(fmt::format(
                "{}: the column {} is nearly '{}': rename it, or give it to --netting-by",
                book.file, in_quotes(column), name));
        }
    }
    if (!wanted) return std::nullopt;
    throw InputError(fmt::format("--netting-by: {} has no column {} besides the trades' own fields",
                                 book.file, in_quotes(*wanted)));
}

std::string cell_at(const Row& row, std::optional<std::size_t> position) {
    return position && *position < row.extras.size() ? row.extras[*position] : "";
}

/// The counterparties that each set's rows name.
std::map<std::string, std::set<std::string>> counterparties_by_set(
    const Book& book, std::optional<std::size_t> position) {
    std::map<std::string, std::set<std::string>> result;
    const auto add = [&](const Row& row) {
        if (const std::string_view name = book.extra(row, "counterparty"); !name.empty())
            result[cell_at(row, position)].emplace(name);
    };
    for (const Row& row : book.rows) add(row);
    for (const Refusal& refusal : book.refused) add(refusal.row);
    return result;
}

/// A book adds ORE's details to an id only where it has several sets of that id. So a name that is
/// a bare id may stand for a definition with details.
const NettingDefinition* definition_of(const std::string& name, const NettingTerms& agreements,
                                       const std::map<std::string, std::size_t>& named) {
    const NettingDefinition* exact = nullptr;
    std::vector<const NettingDefinition*> of_id;
    for (const NettingDefinition& set : agreements.sets) {
        if (set.id + set.details == name) exact = &set;
        if (set.id == name) of_id.push_back(&set);
    }
    const bool shows_details = std::ranges::any_of(of_id, [&](const NettingDefinition* set) {
        return !set->details.empty() && named.contains(name + set->details);
    });
    if (of_id.empty() || shows_details) return exact;
    if (of_id.size() == 1) return of_id.front();
    throw InputError(located(agreements.file, of_id[1]->line,
                             fmt::format("NettingSetId: {} is defined on line {} too, and the "
                                         "book has one such set: leave out the other definition",
                                         in_quotes(name), of_id[0]->line)));
}

/// Gives the `named` sets their collateral, and returns the definitions that served, by set.
std::map<std::string, const NettingDefinition*> apply_agreements(
    const NettingTerms& agreements, const std::map<std::string, std::size_t>& named,
    Netting& netting) {
    std::map<std::string, const NettingDefinition*> defined;
    for (const auto& [name, set] : named) {
        const NettingDefinition* definition = definition_of(name, agreements, named);
        if (!definition) {
            netting.warnings.push_back(
                fmt::format("{} does not define {}, and so gives it no collateral", agreements.file,
                            in_quotes(name)));
            continue;
        }
        if (definition->fault) throw InputError(*definition->fault);
        netting.request.sets[set].collateral = definition->collateral;
        netting.warnings.insert(netting.warnings.end(), definition->warnings.begin(),
                                definition->warnings.end());
        defined.emplace(name, definition);
    }
    return defined;
}

}  // namespace

Netting netting_of(const Book& book, const std::optional<std::string>& column,
                   const std::optional<Counterparties>& counterparties,
                   const std::optional<NettingTerms>& agreements) {
    const std::optional<std::size_t> position = netting_column(book, column);
    Netting netting;
    std::string only = "book";
    if (!position && counterparties && !counterparties->sets.empty()) {
        if (counterparties->sets.size() > 1) {
            throw InputError(
                fmt::format("{} has no `netting_set` column, but {} has several netting sets",
                            book.file, counterparties->file));
        }
        only = counterparties->sets.front().name;
    } else if (!position && agreements) {
        if (agreements->sets.size() > 1) {
            throw InputError(
                fmt::format("{} has no `netting_set` column, but {} has several netting sets",
                            book.file, agreements->file));
        }
        only = agreements->sets.front().id;
    }

    std::vector<exposure::NettingSet>& sets = netting.request.sets;
    std::map<std::string, std::size_t> named;
    const auto parties = counterparties_by_set(book, position);
    std::size_t alone = 0;
    const auto set_of = [&](const Row& row, const std::string& id) {
        std::string name = position ? cell_at(row, position) : only;
        std::string party(book.extra(row, "counterparty"));
        if (const auto found = parties.find(name); found != parties.end() && !name.empty()) {
            if (found->second.size() == 1) party = *found->second.begin();
            if (found->second.size() > 1 && !party.empty()) name += " (" + party + ")";
        }
        const std::size_t next = sets.size();
        if (!name.empty() && !named.emplace(name, next).second) return named.at(name);
        alone += name.empty() ? 1 : 0;
        sets.push_back({.name = name.empty() ? "(" + id + ")" : name, .counterparty = party});
        netting.unread.push_back(0);
        return next;
    };
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const std::size_t set = set_of(book.rows[i], book.trades[i].id);
        sets[set].trades.push_back(i);
    }
    for (const auto& [name, names] : parties) {
        if (names.size() > 1 && named.contains(name))
            netting.warnings.push_back(fmt::format(
                "{}: {} has several counterparties, so its trades that name none are a set apart, "
                "and in no counterparty's totals",
                book.file, in_quotes(name)));
    }
    if (alone > 0) {
        netting.warnings.push_back(fmt::format(
            "{}: {} of its trades name no netting set, so each stands alone", book.file, alone));
    }
    for (const Refusal& refusal : book.refused) {
        if (position && cell_at(refusal.row, position).empty()) {
            // It may belong to any.
            for (std::size_t& count : netting.unread) ++count;
            continue;
        }
        const std::size_t set = set_of(refusal.row, refusal.id);
        ++netting.unread[set];
    }
    const std::map<std::string, const NettingDefinition*> defined =
        agreements ? apply_agreements(*agreements, named, netting)
                   : std::map<std::string, const NettingDefinition*>();
    if (!counterparties) return netting;

    netting.credit_file = counterparties->file;
    netting.request.own_credit = counterparties->own;
    netting.warnings.insert(netting.warnings.end(), counterparties->warnings.begin(),
                            counterparties->warnings.end());
    for (const exposure::NettingSet& terms : counterparties->sets) {
        const auto found = named.find(terms.name);
        if (found == named.end()) continue;
        if (terms.collateral) {
            if (const auto twice = defined.find(terms.name); agreements && twice != defined.end())
                throw InputError(located(
                    agreements->file, twice->second->line,
                    fmt::format("NettingSet: {} has collateral terms in {} too: give them in one "
                                "file",
                                in_quotes(terms.name), counterparties->file)));
            sets[found->second].collateral = terms.collateral;
        }
        sets[found->second].credit = terms.credit;
        named.erase(found);
    }
    // A counterparty's curve serves all its sets, but its collateral terms are of one agreement.
    std::map<std::string_view, const exposure::NettingSet*> rows;
    for (const exposure::NettingSet& terms : counterparties->sets) rows[terms.name] = &terms;
    for (exposure::NettingSet& set : sets) {
        const auto row = rows.find(set.counterparty);
        if (!set.credit && row != rows.end()) set.credit = row->second->credit;
    }
    for (const auto& [name, set] : named) {
        if (defined.contains(name) && sets[set].credit) continue;
        const std::string_view lack = defined.contains(name) ? "no CVA"
                                      : sets[set].credit     ? "no collateral"
                                                             : "no collateral and no CVA";
        netting.warnings.push_back(fmt::format("{} has no row for {}, which so has {}",
                                               counterparties->file, in_quotes(name), lack));
    }
    return netting;
}

}  // namespace ulam::io
