#include "models/ir/curve.hpp"

#include <algorithm>

#include "models/time.hpp"

namespace ulam::ir {

double Curve::at(double time) const {
    const auto integral = [this](const Node& node, double until) {
        return (kind == Kind::rate ? node.quote : node.quote * node.quote) * until;
    };
    const double earliest = kind == Kind::dated ? time - 2 * same_time : time;
    const auto right = std::partition_point(nodes.begin(), nodes.end() - 1,
                                            [&](const Node& node) { return node.time < earliest; });
    if (kind == Kind::dated) return right->quote;
    if (right == nodes.begin() || (kind == Kind::variance && time >= right->time)) {
        return integral(*right, time);
    }
    const Node& left = *(right - 1);
    const double weight = (time - left.time) / (right->time - left.time);
    return (1 - weight) * integral(left, left.time) + weight * integral(*right, right->time);
}

void Curve::append_kinks(std::vector<double>& times) const {
    if (nodes.size() < 2) return;
    for (const Node& node : nodes) times.push_back(node.time);
}

}  // namespace ulam::ir
