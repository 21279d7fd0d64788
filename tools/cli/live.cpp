#include <fmt/format.h>
#include <malloc.h>

#include <filesystem>

#include "engine/risk/history.hpp"
#include "gpu/inventory.hpp"
#include "io/output/sink.hpp"
#include "tools/cli/commands.hpp"
#include "tools/live/desk.hpp"
#include "tools/live/page_files.hpp"
#include "tools/live/server.hpp"
#include "tools/live/stage.hpp"

namespace ulam::commands {
namespace {

/// What each device values in about the time that a hand takes to move a slider.
constexpr std::size_t exotics_on_a_gpu = 1000;
constexpr std::size_t exotics_a_thread = 4;

/// Each move of a slider needs the memory that the last one freed, whose pages would otherwise be
/// faulted in again.
void keep_freed_memory() {
    constexpr int mebibyte = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
    mallopt(M_TOP_PAD, 64 * mebibyte);
    mallopt(M_TRIM_THRESHOLD, 1024 * mebibyte);
}

class LiveJob final : public Request {
    void declare(Fields& fields) override {
        reading_.declare(fields, false);
        history_.declare(fields, "Daily prices, for the replay against VaR");
        fields.add("to", "DATE", "Day", "The last day of the replay; default: the history's",
                   [this](const std::string& text) { last_day_ = parse_day(text, "--to"); });
        fields.input("credit", "Table", credit_, "Credit curves by netting set, for CVA");
        fields.count("exotics", exotics_, 1, live::Stage::most_trades,
                     "Without a book, the made-up desk's size; default: to suit the machine");
        fields.text("save-desk", "FOLDER", folder_, "Write the made-up desk's files there too");
        fields.count("port", port_, 1, 65'535, "Default: any that is free");
        running_.declare_device(fields);
    }

    void run(Call& call) override {
        if (live::page_files().empty())
            throw MachineError(
                "this build has no live page, since D3 was not found: see docs/building.md");
        check(call);
        keep_freed_memory();
        const std::optional<int> card = usable_card(call);
        if (!call.has("book"))
            hold_desk(exotics_.value_or(card ? exotics_on_a_gpu
                                             : exotics_a_thread * thread_count(running_.threads)),
                      call);
        live::Stage stage(read_inputs(call), card, running_.threads);
        call.front.say("note", fmt::format("warming up on {} trades", stage.book().trades.size()));
        stage.warm_up();
        say_warnings(stage.warnings(), call);
        live::Server server(port_, [&stage](std::string_view view, const std::string& question) {
            return stage.answer(view, question);
        });
        call.front.say("note", "open this address in a browser; Ctrl-C stops the server");
        io::Sink sink("");
        sink.write(server.address() + '\n');
        sink.commit();
        server.run();
    }

    /// A large book can have hundreds.
    static void say_warnings(std::vector<std::string> warnings, Call& call) {
        constexpr std::size_t most = 20;
        if (const std::size_t all = warnings.size(); all > most) {
            warnings.resize(most);
            warnings.push_back(fmt::format("and {} more, which ulam price lists", all - most));
        }
        call.warn(warnings);
    }

    void check(const Call& call) const {
        if (!running_.device.others.empty()) throw InputError("--device: live takes one GPU");
        for (const auto& [option, texts] : call.arguments()) {
            const bool is_of_desk = option == "exotics" || option == "save-desk";
            const bool is_of_either = option == "port" || option == "device" ||
                                      option == "threads" || option == "config" ||
                                      option == "profile";
            if (is_of_either || is_of_desk != call.has("book")) continue;
            throw InputError(fmt::format(
                "--{}: {}", option, is_of_desk ? "cannot go with a BOOK" : "goes with a BOOK"));
        }
    }

    [[nodiscard]] std::optional<int> usable_card(const Call& call) const {
        const DeviceChoice& device = running_.device;
        if (device.kind == DeviceChoice::Kind::gpu) return device.ordinal;
        if (device.kind == DeviceChoice::Kind::cpu || !gpu::has_driver()) return std::nullopt;
        try {
            Engine({DeviceChoice::Kind::gpu, device.ordinal}).run(nullptr, [](const auto&) {});
            return device.ordinal;
        } catch (const MachineError& error) {
            call.front.say("note", error.what());
            return std::nullopt;
        }
    }

    /// The desk is read as a user's files are, so the command line gives the same numbers on them.
    void hold_desk(std::size_t exotics, Call& call) {
        const live::Desk desk(exotics);
        const std::map<std::string, std::string> files = {{"book.csv", desk.book},
                                                          {"market.json", desk.market},
                                                          {"history.csv", desk.history},
                                                          {"credit.csv", desk.credit}};
        if (folder_) save(files);
        for (const auto& [name, text] : files) call.log.hold(name, text);
        reading_.source = {.book = "book.csv", .market = "market.json", .fixings = "history.csv"};
        history_.sources = {{"history.csv"}};
        credit_ = "credit.csv";
        last_day_ = desk.end_of_crisis;
    }

    /// These are common names, so a file that holds anything else is never replaced.
    void save(const std::map<std::string, std::string>& files) const {
        const std::filesystem::path folder = folder_.value();
        std::error_code error;
        std::filesystem::create_directories(folder, error);
        if (error) throw InputError(fmt::format("--save-desk: {}: {}", *folder_, error.message()));
        for (const auto& [name, text] : files) {
            const std::string path = folder / name;
            if (std::filesystem::exists(path) && io::read_text(path).text != text)
                throw InputError(fmt::format("--save-desk: {} would be overwritten", path));
        }
        for (const auto& [name, text] : files) {
            io::Sink sink(folder / name);
            sink.write(text);
            sink.commit();
        }
    }

    live::Inputs read_inputs(Call& call) {
        reading_.prepare(call);
        live::Inputs inputs = {reading_.read(call), !call.has("book")};
        const io::Book& book = *inputs.book;
        for (const io::Refusal& refusal : book.refused)
            call.front.say("refused " + refusal.id, refusal.message);
        if (book.trades.empty()) throw InputError(book.file + ": has no trade to show");
        if (book.trades.size() > live::Stage::most_trades) {
            throw InputError(fmt::format("{}: has {} trades; the limit of live is {}", book.file,
                                         book.trades.size(), live::Stage::most_trades));
        }
        std::optional<io::Counterparties> counterparties;
        if (credit_) {
            counterparties = io::read_counterparties(
                *credit_, book.market, reading_.source.defaults.date_order, call.sheets);
        }
        inputs.netting = io::netting_of(book, std::nullopt, counterparties);
        call.warn(inputs.netting.warnings);
        if (!history_.sources.empty()) {
            inputs.histories =
                history_
                    .read(risk::factors_of(book.trades, book.market), book.market.currency, call)
                    .found;
            if (inputs.histories.empty())
                throw InputError("--history: has no series of any of the book's underlyings");
        }
        call.sheets.require_all_read();
        inputs.last_day = last_day_;
        return inputs;
    }

    BookOptions reading_;
    HistoryOptions history_;
    RunOptions running_;
    std::optional<Date> last_day_;
    std::optional<std::string> credit_;
    std::optional<std::size_t> exotics_;
    std::optional<std::string> folder_;
    std::uint16_t port_ = 0;
};

}  // namespace

Command live_command() {
    return Command::of<LiveJob>("live", "Serve a page on which a book answers while you drag",
                                "live");
}

}  // namespace ulam::commands
