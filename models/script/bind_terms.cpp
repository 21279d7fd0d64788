// Runs a tree's statements on formulas: both arms of an `if`, and then a choice between them.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/script/translator.hpp"

namespace ulam::script {
namespace {

using Block = std::vector<Statement>;
using Context = Translator::Context;

class Drafter {
public:
    Drafter(const Script& terms, Contract& contract, Payoff& payoff)
        : contract_(contract),
          formulas_(contract.formulas),
          payoff_(payoff),
          dating_(terms, contract.timeline, contract.expiry),
          translator_(terms, contract, dating_) {}

    void run(const Block& statements) {
        clauses(statements);
        add_regressors();
        std::vector<Event> watches = translator_.take_watches();
        contract_.events.insert(contract_.events.begin(), std::make_move_iterator(watches.begin()),
                                std::make_move_iterator(watches.end()));
        if (contract_.events.size() > most::events) {
            throw FieldError("script", fmt::format("has {} events; the limit is {}",
                                                   contract_.events.size(), most::events));
        }
        require_start();
        contract_.fixes_today = contract_.expiry > same_time &&
                                (contract_.timeline.rules().start || !dating_.depends_on_start());
        if (contract_.running) silence_after_stop();
        if (translator_.triggers().size() == 1) note_hit(translator_.triggers().front());

        const bool pays = std::any_of(contract_.events.begin(), contract_.events.end(),
                                      [](const Event& event) { return event.payment != zero; });
        const bool pays_at_hit = std::any_of(contract_.bridges.begin(), contract_.bridges.end(),
                                             [](const Bridge& at) { return at.paying != zero; });
        const auto rights = std::count_if(contract_.events.begin(), contract_.events.end(),
                                          [](const Event& event) { return event.offer; });
        for (Event& event : contract_.events) {
            if (!event.offer || event.offer->side != Side::holder) continue;
            event.offer->needs_gain = !pays && !pays_at_hit && rights == 1;
        }
    }

private:
    [[nodiscard]] int assets() const { return static_cast<int>(contract_.underlyings.size()); }

    /// A trade with a past cannot have started today.
    void require_start() const {
        if (!dating_.depends_on_start() || contract_.timeline.rules().start) return;
        for (const Event& event : contract_.events) {
            require(event.offer || event.times.empty() || event.times.front() >= -same_time,
                    "start", "is missing: the script depends on it, and has dates in the past");
        }
    }

    void clauses(const Block& block) {
        for (const Statement& statement : block) clause(statement);
    }

    void clause(const Statement& statement) {
        switch (statement.kind) {
            case Statement::Kind::branch:
                return clauses(translator_.number(statement.condition) != 0 ? statement.body
                                                                            : statement.otherwise);
            case Statement::Kind::event: return add_event(statement);
            case Statement::Kind::trigger: translator_.translate(statement.value, {}); return;
            case Statement::Kind::regressor: return regressors_.push_back(statement.value);
            case Statement::Kind::size:
                contract_.size = std::abs(translator_.number(statement.value));
                return;
            case Statement::Kind::weights:
                contract_.weights.resize(assets());
                for (int i = 0; i < assets(); ++i)
                    contract_.weights[i] = translator_.number(statement.value, i);
                return;
            case Statement::Kind::requirement:
                if (translator_.number(statement.value) != 0) return;
                contract_.source.fail(statement.place, "the trade does not meet this requirement");
            default: return add_right(statement);
        }
    }

    void add_event(const Statement& statement) {
        Event event{dating_.listed(statement.index)};
        if (event.times.empty()) return;
        going_ = one;
        actions(statement.body, {&event});
        if (going_ != one) {
            if (!contract_.running)
                contract_.running = formulas_[contract_.add_variable({one, true})].index;
            event.updates[*contract_.running] =
                formulas_.both(formulas_.leaf(Op::variable, *contract_.running), going_);
        }
        contract_.events.push_back(std::move(event));
    }

    void add_right(const Statement& statement) {
        const Times& dates = dating_.of(statement.index);
        if (dates.times.empty() || dates.times.back() < -same_time) return;
        Event event{dates.continuous ? payoff_.any_time(std::max(dates.times.front(), 0.0),
                                                        std::max(dates.times.back(), 0.0))
                                     : dates.times};
        const Id allowed = statement.condition == absent
                               ? one
                               : translator_.translate(statement.condition, {&event});
        if (allowed == zero) return;
        // The rule is fitted to the amount on every path, so it must be defined on all.
        const Id amount = translator_.translate(statement.value, {&event});
        event.offer = {
            statement.kind == Statement::Kind::holder_right ? Side::holder : Side::issuer, amount,
            allowed};
        contract_.events.push_back(std::move(event));
    }

    void add_regressors() {
        Event all;
        for (const Event& event : contract_.events) {
            if (event.offer)
                all.times.insert(all.times.end(), event.times.begin(), event.times.end());
        }
        if (all.times.empty()) return;
        std::sort(all.times.begin(), all.times.end());
        all.times.erase(std::unique(all.times.begin(), all.times.end()), all.times.end());
        contract_.regressors.reserve(regressors_.size());
        for (const Index regressor : regressors_)
            contract_.regressors.push_back(translator_.translate(regressor, {&all}));
        for (Event& event : contract_.events) {
            if (!event.offer) continue;
            event.hazards.insert(event.hazards.end(), all.hazards.begin(), all.hazards.end());
        }
    }

    void actions(const Block& block, const Context& context) {
        for (const Statement& statement : block) action(statement, context);
    }

    void action(const Statement& statement, const Context& context) {
        translator_.count_work(statement.place);
        Event& event = *context.event;
        const Id reached = formulas_.both(going_, context.guard);
        const auto value = [&](Index expression) {
            return translator_.translate(expression, {&event, context.asset, reached});
        };
        switch (statement.kind) {
            case Statement::Kind::assign: {
                const int variable =
                    translator_.variable_of(statement.index, context, statement.place);
                const Id assigned = value(statement.value);
                event.updates[variable] = assigned;
                return;
            }
            case Statement::Kind::let:
                return translator_.set_local(statement.index, value(statement.value));
            case Statement::Kind::pay: {
                const Id amount = formulas_.make(Op::select, going_, value(statement.value), zero);
                event.payment = formulas_.make(Op::add, event.payment, amount);
                return;
            }
            case Statement::Kind::stop:
                going_ = zero;
                return event.statistics.push_back({statement.name, reached, true});
            case Statement::Kind::report:
                return event.statistics.push_back({statement.name, reached, false});
            case Statement::Kind::for_each:
                for (int i = 0; i < assets(); ++i)
                    actions(statement.body, {&event, i, context.guard});
                return;
            default: return branch(statement, value(statement.condition), context);
        }
    }

    void branch(const Statement& statement, Id condition, const Context& context) {
        if (formulas_[condition].known)
            return actions(condition == zero ? statement.otherwise : statement.body, context);
        Event& event = *context.event;
        const auto arm = [&](const Block& block, Id taken) {
            actions(block, {&event, context.asset, formulas_.both(context.guard, taken)});
        };
        Event first{{}, event.updates, event.payment};
        Id going = going_;
        arm(statement.body, condition);
        std::swap(first.updates, event.updates);
        std::swap(first.payment, event.payment);
        std::swap(going, going_);
        arm(statement.otherwise, formulas_.negation(condition));

        for (const auto& update : first.updates)
            event.updates.emplace(update.first, formulas_.leaf(Op::variable, update.first));
        for (auto& [variable, second] : event.updates) {
            second =
                formulas_.make(Op::select, condition, translator_.read(variable, first), second);
        }
        event.payment = formulas_.make(Op::select, condition, first.payment, event.payment);
        going_ = formulas_.make(Op::select, condition, going, going_);
    }

    /// Ahead of the rights, so that a last decision is still the last event.
    void note_hit(Id trigger) {
        std::vector<Event>& events = contract_.events;
        double last = -1;
        for (const Event& event : events) {
            if (!event.times.empty()) last = std::max(last, event.times.back());
        }
        if (last < -same_time) return;
        events.insert(
            std::find_if(events.begin(), events.end(),
                         [](const Event& event) { return event.offer.has_value(); }),
            {.times = {last}, .statistics = {{std::string(barrier_hit), trigger, false}}});
    }

    /// Variables go on changing after a `stop`, which is cheaper, and nothing then reads them.
    void silence_after_stop() {
        const Id running = formulas_.leaf(Op::variable, *contract_.running);
        const auto silence = [&](Id& formula) { formula = formulas_.both(running, formula); };
        for (Event& event : contract_.events) {
            silence(event.payment);
            for (Report& statistic : event.statistics) silence(statistic.chance);
            for (Hazard& hazard : event.hazards) silence(hazard.guard);
            if (event.offer) silence(event.offer->allowed);
        }
    }

    Contract& contract_;
    Formulas& formulas_;
    Payoff& payoff_;
    Dating dating_;
    Translator translator_;
    std::vector<Index> regressors_;
    /// The condition that no `stop` of the current event has been reached.
    Id going_ = one;
};

}  // namespace

Contract bind_terms(const Script& terms, Payoff& payoff) {
    Contract contract{terms.tree->source,   payoff.market(),
                      payoff.timeline(),    terms.underlyings,
                      payoff.spots_today(), payoff.timeline().signed_years(terms.expiry, "expiry")};
    Drafter(terms, contract, payoff).run(terms.tree->statements);
    return contract;
}

}  // namespace ulam::script
