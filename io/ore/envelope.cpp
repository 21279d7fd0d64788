#include "io/ore/envelope.hpp"

namespace ulam::io::ore {
namespace {

constexpr const char* counterparty_path = "Envelope/CounterParty";
constexpr const char* netting_paths[] = {"Envelope/NettingSetDetails/NettingSetId",
                                         "Envelope/NettingSetId"};

Node first_at(Elements& trade, const char* path) {
    const std::vector<Node> nodes = trade.all(path);
    return nodes.empty() ? Node() : nodes.front();
}

NettingKey key_of_trade(const Elements& trade) {
    std::vector<Elements> envelopes = trade.sections("Envelope");
    return envelopes.empty() ? NettingKey() : netting_key_in(envelopes.front());
}

}  // namespace

NettingKey netting_key_in(Elements& holder) {
    // Where both are given, ORE takes the first.
    NettingKey key = {first_at(holder, "NettingSetDetails/NettingSetId")};
    if (const Node plain = first_at(holder, "NettingSetId"); key.id.is_blank()) key.id = plain;
    for (const std::string name :
         {"AgreementType", "CallType", "InitialMarginType", "LegalEntityId"}) {
        const Node node = first_at(holder, ("NettingSetDetails/" + name).c_str());
        if (!node.is_blank()) key.details.append(" ").append(name).append("=").append(node.text);
    }
    return key;
}

Envelopes::Envelopes(std::span<Elements> trades) {
    for (const Elements& trade : trades) {
        const NettingKey key = key_of_trade(trade);
        details_[key.id.text].insert(key.details);
    }
}

std::vector<Node> Envelopes::cells_of(Elements& trade) const {
    Node counterparty = first_at(trade, counterparty_path);
    counterparty.key = "counterparty";
    auto [netting_set, details] = key_of_trade(trade);
    netting_set.key = "netting_set";
    if (!netting_set.is_blank() && details_.at(netting_set.text).size() > 1)
        netting_set.text += details;
    std::vector<Node> cells = {counterparty, netting_set};
    for (Node& field : trade.all("Envelope/AdditionalFields/*")) {
        // Exposure must not net by a namesake of the two above.
        if (same_word(field.key, counterparty.key) || same_word(field.key, netting_set.key))
            field.key.insert(0, "AdditionalFields/");
        cells.push_back(std::move(field));
    }
    return cells;
}

void check_envelope(Elements& trade) {
    for (const char* path : {counterparty_path, netting_paths[0], netting_paths[1]})
        trade.optional(path);
    trade.ignore({"Envelope/PortfolioIds/PortfolioId", "Envelope/AdditionalFields//*"});
    const Node curve = trade.optional("Envelope/AdditionalFields/discount_curve");
    if (!curve.is_blank())
        refuse_element(curve, "is not supported: a trade is discounted at its currency's rate");
}

}  // namespace ulam::io::ore
