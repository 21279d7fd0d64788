#pragma once

#include "api/commands/call.hpp"
#include "engine/runtime/parallel.hpp"
#include "io/risk/histories.hpp"

/// The groups of options that several commands have.
namespace ulam::commands {

/// A book, and what goes into reading it.
struct BookOptions {
    /// All of those below.
    void declare(Fields& fields, bool is_required = true);
    void declare_book(Fields& fields, bool is_required);
    void declare_market(Fields& fields);
    /// --date, --rates and --rates-kind. The texts say what holds without them.
    void declare_date_and_rates(Fields& fields, const std::string& date_help,
                                const std::string& otherwise);
    void declare_repair(Fields& fields);
    /// What a book cannot say for itself, with the next.
    void declare_import(Fields& fields);
    /// --date-order, --sheet and --layout.
    void declare_tables(Fields& fields);

    /// Reads the layout, and tells the call which sheets are named. Call it once, before the rest.
    void prepare(Call& call);
    [[nodiscard]] io::Trades read_trades(Call& call) const;
    /// Reads the book of `source`, and says its warnings. Throws `InputError`.
    [[nodiscard]] std::shared_ptr<const io::Book> read(Call& call) const;

    io::BookSource source = {};
    std::optional<std::string> layout;
};

/// The device, the random numbers and the accuracy.
struct RunOptions {
    /// --paths, --tolerance and --plain.
    void declare_accuracy(Fields& fields, const std::string& paths_help);
    void declare_paths(Fields& fields, const std::string& help);
    void declare_greeks(Fields& fields);
    void declare_device(Fields& fields);
    void declare_threads(Fields& fields);
    /// The device, the steps, the random numbers and the precision.
    void declare_simulation(Fields& fields, const std::string& default_rng = "sobol");
    void declare_checkpoint(Fields& fields);

    /// Completes `settings` by what the options mean together.
    void settle(const Call& call);
    [[nodiscard]] Engine& engine(Call& call) const;

    Settings settings = {};
    DeviceChoice device = {};
    /// 0 means all.
    unsigned threads = 0;
    bool plain = false;
    std::optional<std::string> checkpoint;
};

/// --history and --mapping.
struct HistoryOptions {
    Option& declare(Fields& fields, const std::string& help);
    /// Says its warnings. It is the last of a call's files to be read. Throws `InputError`.
    [[nodiscard]] io::Histories read(std::span<const Factor> factors, const std::string& currency,
                                     Call& call) const;

    std::vector<io::HistorySource> sources;
    std::optional<std::string> mapping;
};

/// --by.
void declare_groups(Fields& fields, std::vector<std::string>& columns, const std::string& help);

}  // namespace ulam::commands
