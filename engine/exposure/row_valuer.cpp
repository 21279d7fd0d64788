#include "engine/exposure/row_valuer.hpp"

#include <algorithm>

#include "engine/pricing/estimator.hpp"
#include "models/base/hash.hpp"

namespace ulam::exposure {
namespace {

/// The paths of one task that adds or weighs addends.
constexpr unsigned part_paths = 4096;
/// The traces of one call have at most about so many steps together, which bounds their draws.
constexpr std::size_t most_traced_steps = std::size_t{1} << 17;

/// Cuts entries into runs of about equal size, each within `room` unless it is of one entry.
template <class Entry, class Size>
std::vector<std::span<Entry>> cut_to_fit(std::span<Entry> entries, std::size_t room, Size size_of) {
    std::size_t left = 0;
    for (const Entry& entry : entries) left += size_of(entry);
    std::vector<std::span<Entry>> runs;
    while (!entries.empty()) {
        const std::size_t even = left / ((left + room) / room);
        std::size_t count = 0;
        std::size_t size = 0;
        for (; count < entries.size(); size += size_of(entries[count++])) {
            if (count > 0 && (size > even || size + size_of(entries[count]) > room)) break;
        }
        runs.push_back(entries.first(count));
        entries = entries.subspan(count);
        left -= size;
    }
    return runs;
}

/// Calls `visit` on each run of entries of one portfolio.
template <class Entry, class Visit>
void for_each_portfolio(std::span<Entry> entries, Visit visit) {
    while (!entries.empty()) {
        const auto is_same = [&](const Entry& one) {
            return one.portfolio == entries[0].portfolio;
        };
        const auto count =
            static_cast<std::size_t>(std::ranges::find_if_not(entries, is_same) - entries.begin());
        visit(entries[0].portfolio, entries.first(count));
        entries = entries.subspan(count);
    }
}

void trace_all(RowStore& store, const rows::Draws& draws, std::vector<Traced>& traces) {
    const auto steps_of = [](const Traced& one) {
        return one.simulation->steps * one.simulation->streams.size();
    };
    for (const auto some : cut_to_fit(std::span(traces), most_traced_steps, steps_of))
        store.trace(draws, some);
    traces.clear();
}

unsigned count_of(const auto& items) { return static_cast<unsigned>(items.size()); }

/// Sorts the terms. A task has all those that add to a row, on so many of the `paths`, so that none
/// writes where another does.
template <class Term>
std::vector<rows::Part> parts_by_row(std::vector<Term>& terms, unsigned each, unsigned paths) {
    std::ranges::stable_sort(terms, std::less(), &Term::to);
    std::vector<rows::Part> parts;
    for (unsigned first = 0, end = 0; first < terms.size(); first = end) {
        while (end < terms.size() && terms[end].to == terms[first].to) ++end;
        for (unsigned path = 0; path < paths; path += each)
            parts.push_back({first, end - first, path, each});
    }
    return parts;
}

/// The terms of several portfolios, as a stage takes them.
struct AllTerms {
    void append(const NetTerms& terms) {
        addends.insert(addends.end(), terms.addends.begin(), terms.addends.end());
        for (const rows::Strand& strand : terms.strands)
            strands.emplace_back(strand).first_formula += count_of(formulas);
        formulas.insert(formulas.end(), terms.formulas.begin(), terms.formulas.end());
    }

    std::vector<rows::Addend> addends;
    std::vector<rows::Strand> strands;
    std::vector<rows::Formula> formulas;
};

}  // namespace

Arena Pool::reserve(std::size_t bytes, std::size_t most) {
    if (bytes > bytes_) {
        memory_.reset();
        bytes_ = 0;
        const std::size_t roomy = std::max(bytes, std::min(bytes + bytes / 2, most));
        memory_ = store_.allocate(roomy);
        bytes_ = roomy;
    }
    return Arena(memory_.get());
}

RowValuer::RowValuer(std::size_t paths, const Settings& settings, Device& device)
    : device_(device),
      seed_(settings.seed),
      // Another seed, so that exercise rules have not seen these paths.
      store_(device.open_rows(paths, mix(settings.seed, "exposure"))),
      room_(store_->room()),
      kept_(*store_),
      scratch_(*store_) {}

void RowValuer::train() {
    std::vector<Training> trainings;
    for (const Portfolio* portfolio : portfolios_) {
        for (const auto& [trace, exercise] : portfolio->untrained)
            trainings.push_back(exercise->training());
    }
    if (trainings.empty()) return;
    const std::vector<Rule> rules = device_.train(trainings, seed_);
    auto rule = rules.begin();
    for (Portfolio* portfolio : portfolios_) {
        for (const auto& [trace, exercise] : std::exchange(portfolio->untrained, {}))
            trace->follow(*rule++);
    }
}

void RowValuer::value(std::span<Portfolio* const> portfolios, Pool& nets,
                      const std::function<void(std::size_t)>& on_done) {
    portfolios_ = portfolios;
    train();
    entries_.clear();
    Arena sizes;
    for (std::size_t i = 0; i < portfolios.size(); ++i) {
        Batch unused;
        portfolios[i]->place(sizes, unused);
        for (const std::unique_ptr<Piece>& piece : portfolios[i]->pieces)
            entries_.push_back({i, piece.get(), bytes_of(*piece)});
        // All of a job's kernels are then compiled side by side.
        for (const Traced& trace : unused.traces) device_.expect(*trace.simulation);
    }
    for (const Entry& entry : entries_) {
        Arena none;
        Batch unused;
        entry.piece->place(none, none, unused);
        for (const Traced& trace : unused.traces) device_.expect(*trace.simulation);
    }

    Arena arena = nets.reserve(sizes.bytes(), 0);
    Batch rates;
    for (Portfolio* portfolio : portfolios) {
        portfolio->place(arena, rates);
        store_->zero(portfolio->net, portfolio->layout.size() * sizeof(double));
        trace_all(*store_, portfolio->joint.draws, rates.traces);
    }
    store_->run(rows::Stage::convert, rates.converts, 0);
    rounds_ = cut_to_fit(Round(entries_), room_.kept,
                         [](const Entry& entry) { return entry.bytes.kept; });
    for (const Round round : rounds_) {
        value(round, on_done);
        add(round);
        find_values(round);
    }
}

void RowValuer::value(Round round, const std::function<void(std::size_t)>& on_done) {
    const auto sum_of = [](Round entries, std::size_t PieceBytes::*kind) {
        std::size_t bytes = 0;
        for (const Entry& entry : entries) bytes += entry.bytes.*kind;
        return bytes;
    };
    Arena kept = kept_.reserve(sum_of(round, &PieceBytes::kept), room_.kept);
    for (const Round batch :
         cut_to_fit(round, room_.scratch, [](const Entry& entry) { return entry.bytes.scratch; })) {
        value_batch(batch, kept,
                    scratch_.reserve(sum_of(batch, &PieceBytes::scratch), room_.scratch));
        std::size_t trades = 0;
        for (const Entry& entry : batch) trades += entry.piece->members.size();
        if (on_done) on_done(trades);
    }
}

void RowValuer::value_batch(Round entries, Arena& kept, Arena scratch) {
    Batch batch;
    std::vector<Entry*> checked;
    std::vector<Entry*> fitted;
    for_each_portfolio(entries, [&](std::size_t portfolio, Round own) {
        for (Entry& entry : own) {
            entry.piece->place(kept, scratch, batch);
            (batch.checks.size() > checked.size() ? checked : fitted).push_back(&entry);
        }
        trace_all(*store_, portfolios_[portfolio]->joint.draws, batch.traces);
    });
    store_->run(rows::Stage::convert, batch.converts, 0);
    const auto refuse = [&](Entry& entry) {
        entry.is_sound = false;
        for (const std::size_t member : entry.piece->members)
            portfolios_[entry.portfolio]->findings[member].fault = entry.piece->failure();
    };
    const std::vector<double> overflows =
        store_->run(rows::Stage::check, batch.checks, checked.size());
    for (std::size_t i = 0; i < checked.size(); ++i) {
        if (overflows[i] != 0) refuse(*checked[i]);
    }

    std::vector<rows::Mark> marks;
    for (unsigned fit = 0; fit < batch.fits.size(); ++fit) {
        for (int mark = 0; mark < batch.fits[fit].marks; ++mark) marks.push_back({fit, mark});
    }
    const std::vector<double> faults =
        store_->run(rows::Stage::survey, marks, marks.size(), batch.fits);
    for (std::size_t i = 0; i < marks.size(); ++i) {
        if (faults[i] != 0) refuse(*fitted[marks[i].fit]);
    }
    std::vector<rows::Fit> fits;
    for (std::size_t i = 0; i < fitted.size(); ++i) {
        if (fitted[i]->is_sound) fits.push_back(batch.fits[i]);
    }
    // The longest go first, so that none starts last.
    std::ranges::stable_sort(fits, std::greater(),
                             [](const rows::Fit& fit) { return fit.marks * fit.outputs; });
    store_->regress(fits);
}

void RowValuer::add(Round round) {
    const auto paths = static_cast<unsigned>(store_->paths());
    AllTerms all;
    for_each_portfolio(round, [&](std::size_t place, Round own) {
        const Portfolio& portfolio = *portfolios_[place];
        NetTerms terms = {portfolio.layout, portfolio.net, true};
        for (const Entry& entry : own) {
            if (entry.is_sound) entry.piece->add_to(terms);
        }
        all.append(terms);
    });
    const std::vector<rows::Part> of_strands = parts_by_row(all.strands, paths, paths);
    store_->run(rows::Stage::add_formulas, of_strands, 0, all.strands, all.formulas);
    const std::vector<rows::Part> of_addends = parts_by_row(all.addends, part_paths, paths);
    store_->run(rows::Stage::add, of_addends, 0, all.addends);
}

void RowValuer::find_values(Round round) {
    const auto each = static_cast<unsigned>(store_->paths() / replicates);
    std::vector<rows::Addend> addends;
    std::vector<rows::Part> parts;
    std::vector<Portfolio::Finding*> findings;
    for (const Entry& entry : round) {
        const std::vector<rows::Addend> own = entry.piece->value_today();
        if (own.empty() || !entry.is_sound) continue;
        for (unsigned r = 0; r < replicates; ++r)
            parts.push_back({count_of(addends), count_of(own), r * each, each});
        addends.insert(addends.end(), own.begin(), own.end());
        findings.push_back(&portfolios_[entry.portfolio]->findings[entry.piece->members[0]]);
    }
    const std::vector<double> sums = store_->run(rows::Stage::weigh, parts, parts.size(), addends);
    auto sum = sums.begin();
    for (Portfolio::Finding* finding : findings) {
        ReplicateMeans means{};
        for (double& mean : means) mean = *sum++ / each;
        finding->value = {mean_of(means), standard_error_of(means)};
    }
}

void RowValuer::share_out(std::span<double* const> weights) {
    const auto is_wanted = [&](const Entry& entry) { return weights[entry.portfolio] != nullptr; };
    for (auto round = rounds_.rbegin(); round != rounds_.rend(); ++round) {
        if (std::ranges::none_of(*round, is_wanted)) continue;
        if (round != rounds_.rbegin()) value(*round, nullptr);
        weigh(*round, weights);
    }
}

void RowValuer::weigh(Round round, std::span<double* const> weights) {
    const auto paths = static_cast<unsigned>(store_->paths());
    AllTerms all;
    std::vector<rows::Part> of_addends;
    std::vector<double*> addend_shares;
    std::vector<double*> formula_shares;
    for (const Entry& entry : round) {
        Portfolio& portfolio = *portfolios_[entry.portfolio];
        if (!entry.is_sound || !weights[entry.portfolio]) continue;
        NetTerms terms = {portfolio.layout, weights[entry.portfolio], false};
        entry.piece->add_to(terms);
        for (unsigned first = 0; first < paths && !terms.addends.empty(); first += part_paths) {
            of_addends.push_back(
                {count_of(all.addends), count_of(terms.addends), first, part_paths});
            addend_shares.push_back(&portfolio.findings[entry.piece->members[0]].cva);
        }
        for (const std::size_t member : terms.owners)
            formula_shares.push_back(&portfolio.findings[member].cva);
        all.append(terms);
    }
    std::vector<rows::Part> of_strands;
    for (unsigned i = 0; i < all.strands.size(); ++i) of_strands.push_back({i, 1, 0, paths});
    const auto add_means = [&](const std::vector<double>& sums, std::span<double* const> shares) {
        for (std::size_t i = 0; i < sums.size(); ++i) *shares[i] += sums[i] / paths;
    };
    add_means(store_->run(rows::Stage::weigh, of_addends, of_addends.size(), all.addends),
              addend_shares);
    add_means(store_->run(rows::Stage::weigh_formulas, of_strands, all.formulas.size(), all.strands,
                          all.formulas),
              formula_shares);
}

}  // namespace ulam::exposure
