#include "engine/exposure/rates/buckets.hpp"

#include <algorithm>
#include <unordered_map>

#include "models/rates/growth.hpp"
#include "models/rates/valuation.hpp"

namespace ulam::exposure {
namespace {

struct BucketHash {
    std::size_t operator()(const Bucket& bucket) const {
        std::size_t hash = bucket.currency;
        for (const int part : {bucket.pay, bucket.start, bucket.end, bucket.gate, bucket.half})
            hash = hash * 0x9E3779B97F4A7C15 + static_cast<unsigned>(part);
        return hash;
    }
};

/// Splits flows into pieces, and finds each one's bucket.
class Splitter {
public:
    Splitter(const rates::RateMarket& curves, Buckets& result) : curves_(curves), result_(result) {}

    void add(const RateMember& member, std::uint32_t place) {
        member_ = place;
        const std::vector<rates::Leg>& legs = member.flows.legs;
        if (member.option) {
            add_option({pieces_of(legs[0].flows[0], legs[0], member.quantity).sure,
                        pieces_of(legs[1].flows[0], legs[1], member.quantity).sure},
                       member.option->expiry, member.quantity, member.option->variance_ratio);
            return;
        }
        for (const rates::Leg& leg : legs) add_leg(leg, member.quantity, -1);
        if (!member.flows.right) return;
        const rates::Right& right = *member.flows.right;
        const auto gate = static_cast<int>(result_.owners.size());
        result_.owners.push_back(place);
        add_leg(right.underlying, member.quantity * right.sign, gate);
        for (const rates::Right::Exercise& exercise : right.exercises) {
            const Buckets::Piece fee =
                pieces_of(exercise.fee, right.underlying, member.quantity * right.sign).sure;
            Bucket bucket = bucket_of(fee, gate);
            bucket.open_until = -1;
            bucket.after = exercise.day - 1;
            bucket.entry = exercise.day;
            add_piece(fee, bucket);
        }
    }

    /// Sorts the buckets, and adds up their weights.
    void finish() {
        std::vector<std::pair<Bucket, std::uint32_t>> sorted(places_.begin(), places_.end());
        std::ranges::sort(sorted);
        std::vector<std::uint32_t> moved(sorted.size());
        for (const auto& [bucket, place] : sorted) {
            moved[place] = static_cast<std::uint32_t>(result_.kinds.size());
            if (bucket.half >= 0)
                result_.options[bucket.half / 2].buckets[bucket.half % 2] = moved[place];
            result_.kinds.push_back(bucket);
        }
        result_.weights.resize(sorted.size());
        for (Buckets::Piece& piece : result_.pieces)
            result_.weights[piece.bucket = moved[piece.bucket]] += piece.weight;
    }

private:
    struct FlowPieces {
        Buckets::Piece sure;
        Buckets::Piece floating;
    };

    [[nodiscard]] FlowPieces pieces_of(const rates::Flow& flow, const rates::Leg& leg,
                                       double quantity) const {
        const auto [amount, floating] = project(flow, leg, curves_.curves()[leg.curve].factors);
        const double unit = quantity * curves_.currencies()[leg.currency].fx *
                            curves_.discount(leg.currency)(flow.pay) *
                            reset_factor(flow, leg, curves_);
        return {{&flow, &leg, unit * (amount - floating), unit, member_, 0, false},
                {&flow, &leg, unit * floating, unit, member_, 0, true}};
    }

    [[nodiscard]] const rates::ShortRate& model_of(const rates::Leg& leg) const {
        return curves_.currencies()[leg.currency].model;
    }

    /// A caplet's variance over that of its bucket, whose nights all have one weight.
    [[nodiscard]] double variance_ratio_of(const rates::Flow& flow, const rates::Leg& leg) const {
        if (flow.night_count == 0) return 1;
        rates::Flow plain = flow;
        plain.night_count = 0;
        const double even = std::pow(growth_scale(flow, leg, model_of(leg)), 2) *
                            growth_variance(plain, leg, model_of(leg));
        return even > 0 ? growth_variance(flow, leg, model_of(leg)) / even : 1;
    }

    [[nodiscard]] Bucket bucket_of(const Buckets::Piece& piece, int gate) const {
        const rates::Flow& flow = *piece.flow;
        Bucket bucket = {gate, static_cast<std::uint32_t>(piece.leg->currency), flow.pay - 1,
                         flow.pay};
        if (piece.floats) {
            bucket.start = flow.start;
            bucket.end = flow.end;
            bucket.fixing = flow.fixing;
            bucket.growth_scale = growth_scale(flow, *piece.leg, model_of(*piece.leg));
            bucket.open_until = std::min({bucket.open_until, flow.start, flow.fixing});
        }
        if (gate >= 0) {
            bucket.entry = flow.entry;
            bucket.open_until = std::max(std::min(bucket.open_until, flow.entry), -1);
        }
        if (flow.reset) {
            bucket.open_until = -1;
            bucket.reset = *flow.reset;
            bucket.reset_currency = static_cast<std::uint32_t>(piece.leg->reset_currency);
        }
        return bucket;
    }

    void add_piece(Buckets::Piece piece, const Bucket& bucket) {
        if (piece.weight == 0) return;
        piece.bucket = places_.try_emplace(bucket, places_.size()).first->second;
        result_.pieces.push_back(piece);
    }

    void add_leg(const rates::Leg& leg, double quantity, int gate) {
        const double units = leg.option_sign == 0 ? quantity : quantity * leg.option_sign;
        for (const rates::Flow& flow : leg.flows) {
            const auto [sure, floating] = pieces_of(flow, leg, units);
            if (leg.option_sign != 0) {
                add_option({floating, sure}, flow.fixing, quantity, variance_ratio_of(flow, leg));
                continue;
            }
            add_piece(sure, bucket_of(sure, gate));
            if (flow.units != 0) add_piece(floating, bucket_of(floating, gate));
        }
    }

    void add_option(const std::array<Buckets::Piece, 2>& halves, rates::Day expiry, double quantity,
                    double variance_ratio) {
        const double sign = quantity < 0 ? -1 : 1;
        const auto [less, more] = std::minmax({sign * halves[0].weight, sign * halves[1].weight});
        if (more <= 0) return;
        for (int i = 0; i < 2; ++i) {
            Bucket bucket = bucket_of(halves[i], -1);
            if (less < 0) {
                bucket.open_until = -1;
                bucket.half = 2 * static_cast<int>(result_.options.size()) + i;
            }
            add_piece(halves[i], bucket);
        }
        if (less < 0) result_.options.push_back({{}, expiry, sign, variance_ratio});
    }

    const rates::RateMarket& curves_;
    Buckets& result_;
    std::unordered_map<Bucket, std::uint32_t, BucketHash> places_;
    std::uint32_t member_ = 0;
};

}  // namespace

Exponent Bucket::exponent(const Dynamics& dynamics, double day) const {
    Exponent sum;
    dynamics.add_payment(currency, pay, day, 1, sum);
    if (end != 0) {
        const double seen = std::min<double>(day, fixing);
        dynamics.add_integral(currency, end, seen, growth_scale, sum);
        dynamics.add_integral(currency, start, seen, -growth_scale, sum);
    }
    if (reset >= 0) {
        dynamics.add_payment(reset_currency, reset, day, 1, sum);
        dynamics.add_payment(currency, reset, day, -1, sum);
    }
    return sum;
}

Buckets::Buckets(const RateSet& set, const rates::RateMarket& curves) {
    Splitter splitter(curves, *this);
    for (std::uint32_t place = 0; place < set.members.size(); ++place)
        splitter.add(set.members[place], place);
    splitter.finish();
}

}  // namespace ulam::exposure
