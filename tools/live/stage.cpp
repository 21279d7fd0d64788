#include "tools/live/stage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/cpu/cpu_device.hpp"
#include "gpu/inventory.hpp"
#include "io/output/json_object.hpp"
#include "tools/live/moved_book.hpp"
#include "tools/live/views.hpp"

namespace ulam::live {

Stage::Stage(Inputs inputs, std::optional<int> card, unsigned threads)
    : inputs_(std::move(inputs)), cpu_({DeviceChoice::Kind::cpu}, threads) {
    if (card) gpu_.emplace(DeviceChoice{DeviceChoice::Kind::gpu, *card}, threads);
}

Job Stage::answer(std::string_view view, const std::string& json) {
    static const std::map<std::string_view, Job (*)(Stage&, bool, Question&)> views = {
        {"book", book_view},
        {"replay", replay_view},
        {"day", day_view},
        {"exposure", exposure_view},
        {"script", script_view}};
    if (view == "desk") return [this](const Reply& reply) { return reply(describe()), false; };
    const auto found = views.find(view);
    if (found == views.end()) return nullptr;
    Question question(json);
    const std::string device = question.text("device");
    require(device.empty() || device == "cpu" || device == "gpu", "device", "is not cpu or gpu");
    require(device != "gpu" || gpu_, "device", "there is no GPU to use");
    Job job = found->second(*this, gpu_ && device != "cpu", question);
    question.require_all_read();
    return job;
}

void Stage::warm_up() {
    const auto run = [&](const char* view, const std::string& question, int rounds) {
        const Job job = answer(view, question);
        while (rounds-- > 0 && job([](const std::string&) {})) {
        }
    };
    run("book", "{}", 1);
    if (!gpu_) return;
    // A fall, and time that passes, each turn some trades into other products.
    run("book", R"({"spot": -0.3, "days": 30})", 2);
    run("book", R"({"spot": 0.1, "days": 180})", 2);
    run("book", "{}", 2);
    try {
        run("exposure", "{}", 1);
        run("exposure", R"({"threshold": 0})", 1);
    } catch (const InputError&) {
        // The view says what this book lacks, and the others need none of it.
    }
}

Engine& Stage::engine_for_script(bool on_gpu, const std::string& script) {
    constexpr std::size_t most_scripts = 32;
    if (scripts_met_.insert(script).second && scripts_met_.size() > most_scripts) {
        script_engines_.clear();
        scripts_met_ = {script};
    }
    return script_engines_.try_emplace(on_gpu, engine(on_gpu).choice(), cpu_.threads())
        .first->second;
}

const Valuation& Stage::today(bool on_gpu, std::uint64_t paths) {
    const std::pair key = {on_gpu, paths};
    if (!todays_.contains(key)) {
        todays_.emplace(
            key, engine(on_gpu).price(book().trades, book().market, on_paths(paths)).valuation);
    }
    return todays_.at(key);
}

const std::vector<Trade>& Stage::struck_trades() {
    if (!struck_trades_)
        struck_trades_ = struck_today(book().trades, book().market, engine(gpu_.has_value()));
    return *struck_trades_;
}

std::vector<std::string> Stage::warnings() {
    const Valuation& valuation = today(gpu_.has_value(), first_paths);
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < valuation.trades.size(); ++i) {
        const auto* price = std::get_if<Price>(&valuation.trades[i]);
        if (!price) continue;
        for (const std::string& warning : price->warnings) {
            lines.push_back(io::located(book().file, book().rows[i].line,
                                        book().trades[i].id + ": " + warning));
        }
    }
    return lines;
}

std::string Stage::describe() {
    using io::JsonObject;
    const Market& market = book().market;
    std::vector<JsonObject> trades;
    for (const Trade& trade : book().trades) {
        trades.push_back(
            JsonObject()
                .add("id", trade.id)
                .add("type", type_name(trade.terms))
                .add("on", fmt::format("{}", fmt::join(underlying_names(trade.terms), ", "))));
    }
    std::vector<std::string> underlyings;
    for (const Underlying& underlying : market.underlyings) underlyings.push_back(underlying.name);
    std::vector<JsonObject> sets;
    for (const exposure::NettingSet& set : inputs_.netting.request.sets)
        sets.push_back(JsonObject()
                           .add("name", set.name)
                           .add("trades", set.trades.size())
                           .add("has_terms", set.collateral.has_value()));
    std::vector<std::string> unread;
    for (const io::Refusal& refusal : book().refused) unread.push_back(refusal.message);
    const auto card = gpu_ ? std::optional(gpu::find_cards().at(gpu_->card()).name) : std::nullopt;
    return JsonObject()
        .add("name", book().file)
        .add("made_up", inputs_.is_made_up)
        .add("date", market.date ? std::optional(to_string(*market.date)) : std::nullopt)
        .add("currency", market.currency)
        .add("cpu", make_cpu_device(cpu_.threads())->description())
        .add("threads", cpu_.threads())
        .add("gpu", card)
        .add("trades", trades)
        .add("unread", unread)
        .add("warned", warnings().size())
        .add("has_rate_vols", market.hull_white.has_value() ||
                                  std::ranges::any_of(market.currencies,
                                                      [](const Currency& one) {
                                                          return one.hull_white.has_value();
                                                      }))
        .add("underlyings", underlyings)
        .add("sets", sets)
        .text();
}

void Refusals::add(const Trade& trade, std::string_view cause) {
    constexpr std::size_t most_named = 3;
    if (++count_ <= most_named) first_.push_back(fmt::format("{}: {}", trade.id, cause));
}

std::vector<std::string> Refusals::lines() const {
    std::vector<std::string> all = first_;
    if (count_ > all.size()) all.push_back(fmt::format("and {} more", count_ - all.size()));
    return all;
}

}  // namespace ulam::live
