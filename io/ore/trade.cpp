#include "io/ore/trade.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/convert.hpp"
#include "io/rates_reader.hpp"
#include "io/text.hpp"
#include "models/limits.hpp"

namespace ulam::io::ore {
namespace {

using Aliases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

const Aliases ore_calendars = {{"US", "US"},         {"USD", "US"},
                               {"US-SET", "US"},     {"NYB", "US"},
                               {"US-NYSE", "NYSE"},  {"XNYS", "NYSE"},
                               {"TARGET", "TARGET"}, {"EUR", "TARGET"},
                               {"UK", "London"},     {"GB", "London"},
                               {"GBP", "London"},    {"LNB", "London"},
                               {"XLON", "London"},   {"WeekendsOnly", "weekends"}};
const Aliases ore_rolls = {{"F", "following"},
                           {"Following", "following"},
                           {"MF", "modified_following"},
                           {"ModifiedFollowing", "modified_following"},
                           {"P", "preceding"},
                           {"Preceding", "preceding"},
                           {"MP", "modified_preceding"},
                           {"ModifiedPreceding", "modified_preceding"},
                           {"U", "none"},
                           {"Unadjusted", "none"}};

Node translated(Node node, Aliases aliases) {
    std::vector<std::string_view> theirs;
    for (const auto& alias : aliases) theirs.push_back(alias.first);
    node.text = aliases.begin()[choose(node, {node.key}, theirs)].second;
    return node;
}

template <class Value>
Value value_of(const Node& node) {
    Value value{};
    convert(node, {node.key}, value);
    return value;
}

Node calendar_of(Node node) {
    std::ranges::replace(node.text, ',', '|');
    std::string names;
    for (Node part : split_list(node)) {
        part.key = node.key;
        names += (names.empty() ? "" : "|") + translated(part, ore_calendars).text;
    }
    node.text = names;
    return node;
}

class Translator {
public:
    Translator(Elements& data, bool is_fx) : data_(data), is_fx_(is_fx) {}

    void forward() {
        put("type", "forward");
        put("expiry", data_.required({"Maturity", "ValueDate"}));
        data_.ignore({"Settlement"});
        amounts(is_fx_ ? 1 : sign("LongShort"));
    }

    void vanilla() {
        const Node style = data_.required({"OptionData/Style"});
        put("type", translated(style, {{"European", "european"}, {"American", "american"}}));
        if (!same_word(style.text, "European")) data_.expect("OptionData/PayOffAtExpiry", "false");
        amounts(option(true));
    }

    void barrier() {
        put("type", "barrier");
        amounts(option(true));
        watch(1);
    }

    void double_barrier() {
        put("type", "double_barrier");
        amounts(option(true));
        watch(2);
    }

    void digital() {
        put("type", "digital");
        put("strike", data_.required({"Strike"}));
        cash(option(true));
    }

    void touch() {
        put("type", "touch");
        data_.ignore({"OptionData/OptionType"});
        const Node late = data_.optional("OptionData/PayOffAtExpiry");
        put("paid", late.is_blank() || value_of<bool>(late) ? "at_expiry" : "at_hit");
        cash(option(false));
        watch(1);
    }

    void asian() {
        put("type", "asian");
        const double side = option(true);
        const Node payoff = translated(data_.required({"OptionData/PayoffType"}),
                                       {{"Asian", "fixed"}, {"AverageStrike", ""}});
        const Node average = data_.optional("OptionData/PayoffType2");
        put("average", average.is_blank() ? "arithmetic" : average.text);
        named_amounts(side, !payoff.is_blank());
        fixings();
    }

    std::vector<Node> fields;

private:
    void put(std::string_view field, Node node) {
        node.key = field;
        if (!node.is_blank()) fields.push_back(std::move(node));
    }
    void put(std::string_view field, std::string text) {
        put(field, Node{.line = data_.optional("none").line, .text = std::move(text)});
    }
    void put(std::string_view field, double number) { put(field, fmt::format("{}", number)); }

    double positive(const char* path) {
        const Node node = data_.required({path});
        const auto number = value_of<double>(node);
        if (number <= 0) throw NodeError(node, node.key, "must be positive");
        return number;
    }

    double sign(const char* path) {
        return value_of<double>(translated(
            data_.required({path}), {{"Long", "1"}, {"L", "1"}, {"Short", "-1"}, {"S", "-1"}}));
    }

    /// Returns the position's sign.
    double option(bool has_side) {
        if (has_side) put("option", data_.required({"OptionData/OptionType"}));
        expiry_ = data_.required({"OptionData/ExerciseDates/ExerciseDate"});
        put("expiry", expiry_);
        if (fields.front().text != "american") data_.expect("OptionData/Style", "European");
        data_.ignore(
            {"OptionData/Settlement", "OptionData/PayOffAtExpiry", "OptionData/AutomaticExercise"});
        return sign("OptionData/LongShort");
    }

    void amounts(double side) {
        if (!is_fx_) return named_amounts(side, true);
        const Node sold = data_.required({"SoldCurrency"});
        put("underlying", data_.required({"BoughtCurrency"}).text + sold.text);
        put("currency", sold);
        put("strike", positive("SoldAmount") / positive("BoughtAmount"));
        put("quantity", side * positive("BoughtAmount"));
    }

    void named_amounts(double side, bool has_strike) {
        const Node currency = data_.required({"Currency"});
        name(currency);
        for (const char* path :
             {"StrikeCurrency", "StrikeData/Currency", "StrikeData/StrikePrice/Currency"})
            data_.expect(path, currency.text);
        const Node strike =
            has_strike
                ? data_.required({"Strike", "StrikeData/Value", "StrikeData/StrikePrice/Value"})
                : Node();
        put("strike", strike);
        put("quantity", side * positive("Quantity"));
    }

    void name(const Node& currency) {
        Node name = data_.required({"Name", "Underlying/Name"});
        data_.expect("Underlying/Type", is_fx_ ? "FX" : "Equity");
        data_.expect("Underlying/Currency", currency.text);
        // GBp is pence.
        if (currency.text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string::npos)
            throw NodeError(currency, currency.key, "is a minor currency, which is not supported");
        if (is_fx_) {
            // It reads SOURCE-EUR-USD.
            if (name.text.size() < 8 || !name.text.ends_with('-' + currency.text))
                throw NodeError(name, name.key,
                                "must end with the currency that the trade pays in");
            name.text = name.text.substr(name.text.size() - 7, 3) + currency.text;
        }
        put("underlying", name);
        put("currency", currency);
    }

    void cash(double side) {
        put("cash", positive("PayoffAmount"));
        if (!is_fx_) {
            name(data_.required({"PayoffCurrency"}));
            return put("quantity",
                       side * (fields.front().text == "digital" ? positive("Quantity") : 1));
        }
        const Node domestic = data_.required({"DomesticCurrency"});
        put("underlying", data_.required({"ForeignCurrency"}).text + domestic.text);
        put("currency", domestic);
        data_.expect("PayoffCurrency", domestic.text);
        put("quantity", side);
    }

    void watch(std::size_t count) {
        const Node type = data_.required({"BarrierData/Type"});
        const std::vector<Node> levels = data_.all("BarrierData/Levels/Level");
        if (levels.size() != count)
            throw NodeError(type, "Levels", fmt::format("must hold {}", count));
        if (count == 1) {
            put("barrier", levels[0]);
            put("barrier_type", translated(type, {{"UpAndIn", "up_in"},
                                                  {"UpAndOut", "up_out"},
                                                  {"DownAndIn", "down_in"},
                                                  {"DownAndOut", "down_out"}}));
        } else {
            put("lower", levels[0]);
            put("upper", levels[1]);
            put("knock", translated(type, {{"KnockIn", "in"}, {"KnockOut", "out"}}));
        }
        data_.expect("BarrierData/Style", "American");
        data_.ignore({"EQIndex", "FXIndex"});
        put("monitoring", "continuous");
        put("start", data_.optional("StartDate"));
        // It serves only to find past closes, so one that is unknown here costs nothing until then.
        try {
            put("calendar", calendar_of(data_.optional("Calendar")));
        } catch (const NodeError&) {
        }
    }

    void fixings() {
        const Node names = calendar_of(data_.optional("ObservationDates/*/Calendar"));
        const Calendar calendar = names.is_blank() ? Calendar() : value_of<Calendar>(names);
        const auto roll_at = [&](const char* path, Roll otherwise) {
            const Node word = data_.optional(path);
            return word.is_blank() ? otherwise : value_of<Roll>(translated(word, ore_rolls));
        };
        const Roll roll = roll_at("ObservationDates/*/Convention", Roll::none);
        std::set<Date> dates;
        for (const Node& date : data_.all("ObservationDates/Dates/Dates/Date"))
            dates.insert(calendar.rolled(value_of<Date>(date), roll));
        if (dates.empty())
            dates =
                ruled_dates(calendar, roll, roll_at("ObservationDates/Rules/TermConvention", roll));
        std::string list;
        for (const Date date : dates) list += to_string(date) + '|';
        put("fixings", list);
        put("calendar", names);

        const Node paid = data_.optional("Settlement");
        if (paid.is_blank()) return;
        const Date expiry = value_of<Date>(expiry_);
        const Date settled = value_of<Date>(paid);
        if (settled < expiry) throw NodeError(paid, paid.key, "is before the ExerciseDate");
        put("payment_lag", static_cast<double>(
                               calendar.business_days(expiry + Date::duration(1), settled).size()));
    }

    std::set<Date> ruled_dates(const Calendar& calendar, Roll roll, Roll last_roll) {
        using namespace std::chrono;
        const auto start = value_of<Date>(data_.required({"ObservationDates/Rules/StartDate"}));
        const auto end = value_of<Date>(data_.required({"ObservationDates/Rules/EndDate"}));
        const Node tenor = data_.required({"ObservationDates/Rules/Tenor"});
        data_.expect("ObservationDates/Rules/Rule", "Forward");
        const double length = parse_tenor(tenor.text).value_or(0);
        const bool in_months = tenor.text.find_first_of("MYmy") != std::string::npos;
        const auto step = static_cast<int>(
            std::lround(std::min<double>(length, limits::years) * (in_months ? 12 : 365)));
        if (step < 1 || end < start || end - start > days(limits::dates))
            throw NodeError(tenor, "ObservationDates",
                            "needs a Tenor such as 1D or 3M, and a StartDate before its EndDate");
        std::set<Date> dates = {calendar.rolled(end, last_roll)};
        for (int i = 0;; ++i) {
            const year_month_day later =
                year_month_day(start) + std::chrono::months(in_months ? i * step : 0);
            const Date date = !in_months   ? start + days(i * step)
                              : later.ok() ? Date(later)
                                           : Date(later.year() / later.month() / last);
            if (date >= end) return dates;
            dates.insert(calendar.rolled(date, roll));
        }
    }

    Elements& data_;
    bool is_fx_;
    Node expiry_;
};

}  // namespace

std::vector<Node> fields_of_trade(const Node& type, Elements& data) {
    constexpr std::pair<std::string_view, void (Translator::*)()> kinds[] = {
        {"Forward", &Translator::forward},
        {"Option", &Translator::vanilla},
        {"BarrierOption", &Translator::barrier},
        {"DoubleBarrierOption", &Translator::double_barrier},
        {"DigitalOption", &Translator::digital},
        {"TouchOption", &Translator::touch},
        {"AsianOption", &Translator::asian}};
    for (const std::string_view asset : {"Equity", "Fx"}) {
        for (const auto& [kind, translate] : kinds) {
            if (type.text != std::string(asset).append(kind)) continue;
            Translator translator(data, asset == "Fx");
            (translator.*translate)();
            data.refuse_unread();
            return std::move(translator.fields);
        }
    }
    throw NodeError(
        type, "TradeType",
        in_quotes(type.text) + " is not priced: only equity and FX forwards and options are");
}

}  // namespace ulam::io::ore
