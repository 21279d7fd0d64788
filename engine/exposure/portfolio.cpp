#include "engine/exposure/portfolio.hpp"

#include <algorithm>

#include "engine/exposure/regressed.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam::exposure {
namespace {

constexpr std::size_t most_trade_bytes = std::size_t{4} << 30;

}  // namespace

Portfolio::Portfolio(std::span<const Member> members, std::span<const SpotGroup> groups,
                     const NetRows& net_layout, const JointMarket& joint_market,
                     const Settings& settings, const ExecutionContext& context)
    : layout(net_layout), joint(joint_market), findings(members.size()) {
    const Dates& dates = layout.dates;
    for (const Member& member : members) {
        const Market& own = member.position.market;
        if (!rates_.contains(own.currency))
            rates_.emplace(own.currency, ConversionPaths::rate(own, dates, joint, context.planner));
    }
    const auto rate_of = [&](const Market& own) {
        const std::optional<ConversionPaths>& rate = rates_.at(own.currency);
        return rate ? &*rate : nullptr;
    };
    pieces.resize(groups.size() + members.size());
    untrained.resize(members.size());
    parallel_for(pieces.size(), context.threads, [&](std::size_t place, unsigned) {
        if (place < groups.size()) {
            const SpotGroup& group = groups[place];
            pieces[place] = std::make_unique<SpotPiece>(group, rate_of(*group.market), dates, joint,
                                                        context.planner);
            return;
        }
        const std::size_t i = place - groups.size();
        const Member& member = members[i];
        if (!member.needs) return;
        try {
            auto trade = std::make_unique<RegressedTrade>(member, rate_of(member.position.market),
                                                          dates, joint, settings, context.planner);
            require(bytes_of(*trade).in_all() <= most_trade_bytes, "paths",
                    "so many on so many dates take too much memory: lower --paths or --dates");
            trade->members = {i};
            untrained[i] = {&trade->trace(), member.exercise.get()};
            pieces[place] = std::move(trade);
        } catch (const FieldError& error) {
            findings[i].fault = error;
        }
    });
    std::erase(pieces, nullptr);
    // A batch draws until its last trade ends, so trades of one length go together.
    std::ranges::stable_sort(std::span(pieces).subspan(groups.size()), {}, [&](const auto& piece) {
        return members[piece->members.front()].maturity;
    });
    std::erase_if(untrained, [](const auto& one) { return !one.second; });
}

void Portfolio::place(Arena& arena, Batch& batch) {
    net = arena.take<double>(layout.size());
    for (auto& [currency, rate] : rates_) {
        if (rate) rate->place(arena, batch);
    }
}

std::size_t Portfolio::kept_bytes() const {
    std::size_t bytes = 0;
    for (const std::unique_ptr<Piece>& piece : pieces) bytes += bytes_of(*piece).kept;
    return bytes;
}

}  // namespace ulam::exposure
