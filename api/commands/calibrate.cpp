#include <fmt/format.h>

#include "api/commands/commands.hpp"
#include "api/commands/delivery.hpp"
#include "api/commands/fit_tables.hpp"
#include "api/commands/shared_options.hpp"
#include "engine/calibration/correlation.hpp"
#include "engine/runtime/profile.hpp"
#include "io/chain/chain_source.hpp"
#include "io/markets/market_writer.hpp"

namespace ulam::commands {
namespace {

std::vector<Dividend> parse_dividends(const std::string& text) {
    std::vector<Dividend> dividends;
    for (const std::string& part : parse_list(text)) {
        const std::size_t colon = part.find(':');
        const auto date = io::parse_date(part.substr(0, colon));
        if (!date || colon == std::string::npos)
            throw InputError(fmt::format(
                "--dividends: '{}' is not an ex-date and an amount, like 2027-02-12:0.26", part));
        dividends.push_back({*date, parse_positive(part.substr(colon + 1), "--dividends")});
    }
    return dividends;
}

class CalibrateJob final : public Request {
    using SetOfChain = std::function<void(const std::string&, io::ChainSource&)>;

    /// An option that is given once for each chain, or not at all.
    void declare_of_chain(Fields& fields, const std::string& name, std::string shape,
                          const std::string& type, std::string help, const SetOfChain& set) {
        const auto set_next = [this, name, set](const std::string& text) {
            const std::size_t chain = given_[name]++;
            if (chain < sources_.size() && text != "-") set(text, sources_[chain]);
        };
        fields
            .add(name, std::move(shape), fmt::format("{0} | Sequence[{0} | None]", type),
                 std::move(help), set_next)
            .repeated();
    }

    void declare(Fields& fields) override {
        fields
            .add("chain", "FILE", "Table | Sequence[Table]",
                 "Option quotes, as CSV or .xlsx: a file for each underlying or expiry",
                 [this](const std::string& path) {
                     sources_.push_back({{path, {}}});
                 })
            .positional()
            .required()
            .repeated()
            .role = Option::Role::input;
        fields.word("model", family_, "Default: local_vol");
        declare_of_chain(
            fields, "name", "NAME", "str",
            "Of the underlying; this and the next four are given once for each chain",
            [](const std::string& text, io::ChainSource& source) { source.name = text; });
        declare_of_chain(fields, "spot", "X", "float",
                         "Default: the file's, or else from its first forward",
                         [](const std::string& text, io::ChainSource& source) {
                             source.spot = parse_positive(text, "--spot");
                         });
        declare_of_chain(fields, "exercise", "european|american", Fields::literal<io::Exercise>(),
                         "Default: by the file or its symbols",
                         [](const std::string& text, io::ChainSource& source) {
                             source.exercise = parse_word<io::Exercise>(text, "--exercise");
                         });
        declare_of_chain(fields, "dividends", "DATE:X,…", "Mapping[Day, float]",
                         "Known ex-dates and amounts",
                         [](const std::string& text, io::ChainSource& source) {
                             source.dividends = parse_dividends(text);
                         });
        declare_of_chain(
            fields, "expiry", "YYYY-MM-DD", "Day",
            "Of a file that has none; of one that has several, the one to fit",
            [](const std::string& text, io::ChainSource& source) { source.set_expiry(text); });
        reading_.declare_date_and_rates(fields, "Of the quotes, in place of the file's",
                                        "Default: from put-call parity");
        reading_.declare_tables(fields);
        fields.text("currency", "CODE", currency_, "Default: the file's");
        history_.declare(fields, "Daily prices, for the correlations of several chains");
        fields.count("window", window_, 20, 1'000'000, "Days of the history; default 250");
        running_.declare_threads(fields);
        fields
            .text("output", "FILE", market_path_,
                  "Write the market here, and the fit to standard output")
            .python_type = "FilePath";
        fields.word("format", outputs_.format, "Of the fit; csv has every quote");
        outputs_.declare_report(fields);
        outputs_.declare_strict(fields);
    }

    void run(Call& call) override {
        for (const auto& [name, count] : given_) {
            if (count != sources_.size())
                throw InputError(
                    fmt::format("--{}: give it once for each of the {} chains, in order{}", name,
                                sources_.size(), call.front.prints ? "; - skips one" : ""));
        }
        // Standard output holds the market, unless that has a file or the fit a format.
        const bool has_file = !market_path_.empty() && market_path_ != "-";
        std::optional<io::Sink> market_sink;
        if (has_file || (call.front.prints && !outputs_.format))
            market_sink.emplace(call.claim_output(market_path_, "-o"));
        io::require_true_ending(market_path_, "-o", "json");
        Delivery delivery(outputs_, call, call.front.prints && (has_file || outputs_.format));

        std::vector<std::string> warnings;
        const calibration::Request request = {.market = read_chains(call, warnings),
                                              .family = family_,
                                              .threads = call.front.engine
                                                             ? call.front.engine->threads()
                                                             : thread_count(running_.threads)};
        std::vector<calibration::Chain> chains;
        for (const io::ChainFile& file : files_) chains.push_back(file.chain);
        call.warn(warnings);
        const Stopwatch stopwatch;
        result_ = calibration::calibrate(chains, request);
        const double seconds = stopwatch.seconds();
        doc::Document& document = call.document;
        add_fit(files_, result_, document);
        add_correlation(call);
        call.warn(result_.warnings);

        document.subject = files_.front().file;
        document.date = result_.market.date;
        document.currency = result_.market.currency;
        document.run.add("seconds", seconds);
        document.notes.push_back(fmt::format("Fitted in {:.3g} s.", seconds));
        call.result->market = io::json_of_market(result_.market);
        if (market_sink) {
            market_sink->write(call.result->market);
            market_sink->commit();
        }
        delivery.deliver(request.threads);
    }

    /// Returns the market to be fitted.
    Market read_chains(Call& call, std::vector<std::string>& warnings) {
        const InPhase reading(Phase::read);
        reading_.prepare(call);
        const io::ImportDefaults& defaults = reading_.source.defaults;
        for (io::ChainSource source : sources_) {
            source.file = io::chain_file(source.file.name, defaults, call.sheets, warnings);
            files_.push_back(io::complete_chain(source, defaults, warnings));
        }
        Market market = io::market_for(files_, reading_.source, call.sheets, currency_, warnings);
        if (history_.sources.empty()) call.sheets.require_all_read();
        files_ = io::joined_by_underlying(std::move(files_));
        return market;
    }

    void add_correlation(Call& call) {
        Market& market = result_.market;
        if (history_.sources.empty()) {
            if (market.underlyings.size() > 1)
                result_.warnings.emplace_back(
                    "the market has no correlations: --history gives them");
            return;
        }
        io::Histories histories = history_.read(io::spots_of(market), market.currency, call);
        market.correlation = calibration::past_correlation(market, histories.found, window_,
                                                           histories.notes, result_.warnings);
        std::ranges::move(histories.notes, std::back_inserter(call.document.notes));
    }

    /// Until they are read, their files have only their paths.
    std::vector<io::ChainSource> sources_;
    /// How often each option of a chain was given.
    std::map<std::string, std::size_t> given_;
    calibration::Family family_ = calibration::Family::local_vol;
    std::optional<std::string> currency_;
    std::size_t window_ = 250;
    std::string market_path_;
    BookOptions reading_;
    HistoryOptions history_;
    RunOptions running_;
    OutputOptions outputs_;

    std::vector<io::ChainFile> files_;
    calibration::Calibration result_;
};

}  // namespace

Command calibrate_command() {
    return Command::of<CalibrateJob>(
        "calibrate", "Fit a market to option quotes",
        "calibrate data/walkthrough/chain.csv --name INDEX -o market.json");
}

}  // namespace ulam::commands
