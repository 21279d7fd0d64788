#pragma once

#include <map>
#include <span>

#include "api/commands/fields.hpp"
#include "api/engine.hpp"
#include "io/books/book.hpp"
#include "io/document/document.hpp"
#include "io/text/input_log.hpp"

/// A command is a request with a table of options, which gives a document of typed tables. The
/// command line and Python differ only in their `FrontEnd`.
namespace ulam::commands {

class Call;

/// What is asked of a command, and then its results, to which the call's document refers.
class Request {
public:
    Request() = default;
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;
    virtual ~Request() = default;

    virtual void declare(Fields& fields) = 0;
    /// Fills the call's document, and writes its outputs.
    virtual void run(Call& call) = 0;
};

struct Command {
    template <class Kind>
    static Command of(std::string name, std::string job, std::string example) {
        return {std::move(name), std::move(job), std::move(example),
                [] { return std::make_unique<Kind>(); }};
    }

    std::string name;
    /// For --help. The example lacks the word `ulam`.
    std::string job;
    std::string example;
    std::function<std::unique_ptr<Request>()> make;
};

/// Those of both the command line and Python.
const std::vector<Command>& shared_commands();

/// A book that is in memory: rows to be read, or trades that have been.
struct HeldBook {
    std::function<void(io::BookBuilder&)> add_rows = nullptr;
    std::shared_ptr<const io::Trades> trades = nullptr;
    /// Those trades on their own market. Null where the call brings another.
    std::shared_ptr<const io::Book> book = nullptr;
    /// The files that it was read from. Without any of its own, no checkpoint could recognise it.
    std::vector<InputFile> inputs = {};
    bool is_from_a_file = false;
};

struct FrontEnd {
    /// Takes a line such as a "warning" and its text.
    std::function<void(std::string_view level, std::string_view text)> say;
    /// Starts to show one stage's progress, which ends with the function that it returns.
    std::function<OnProgress(const std::string& stage)> progress;
    /// Results that go to no file go to standard output.
    bool prints = false;
    /// A warm engine, in place of --device and --threads.
    Engine* engine = nullptr;
    Ranks* ranks = nullptr;
    /// By the names that options give for them.
    std::map<std::string, HeldBook> books = {};
    /// Rewrites the options in a message.
    std::function<std::string(const std::string&)> spell = nullptr;
    /// Makes the call hold a Parquet file, as a book or as text. These two are null without
    /// pyarrow.
    std::function<void(const std::string& path, bool is_book, Call& call)> read_parquet = nullptr;
    std::function<std::string(const doc::Document&, const doc::Table&)> parquet_of = nullptr;
};

enum ExitStatus : int { done = 0, some_trades_failed = 1, bad_input = 2, machine_failed = 3 };

struct Result {
    [[nodiscard]] ExitStatus status() const {
        return document.has_failed || !document.refusals.empty() ? some_trades_failed : done;
    }

    std::unique_ptr<Request> request;
    doc::Document document;
    /// Why --strict failed it, or nothing.
    std::string strict_failure = {};
    /// What `calibrate` makes, as JSON.
    std::string market = {};
};

/// The texts of the options that were given, by name.
using Arguments = std::map<std::string, std::vector<std::string>, std::less<>>;

/// A command's options, with those that every command has.
Fields fields_of(Request& request);

/// One run of a command, on one thread.
class Call {
public:
    /// Binds the arguments, and those of any --config, which may also have options of the `others`.
    /// Throws `InputError`.
    Call(const Command& command, std::span<const Command> others, Arguments arguments,
         FrontEnd front_end);

    /// Throws `InputError`, `MachineError` and `Cancelled`.
    std::shared_ptr<Result> run();

    [[nodiscard]] bool has(std::string_view option) const { return arguments_.contains(option); }
    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    /// Every file that an option names to be read.
    [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }
    [[nodiscard]] bool is_first_rank() const { return !front.ranks || front.ranks->rank == 0; }
    /// With the files read so far.
    [[nodiscard]] Provenance provenance() const;
    /// The command with its options, or only with those that can change a number.
    [[nodiscard]] std::string written_out(bool with_outputs) const;

    /// Refuses a `path` that is an input or an earlier output. Of several ranks, only the first
    /// gets it, and the others /dev/null.
    [[nodiscard]] std::string claim_output(const std::string& path, std::string_view option);

    /// Says them at once, since the work may yet fail, and keeps them with the results.
    void warn(const std::vector<std::string>& warnings);

    FrontEnd front;
    const std::shared_ptr<Result> result;
    doc::Document& document = result->document;
    io::InputLog log;
    /// For every workbook of the call.
    io::Sheets sheets = io::Sheets();
    /// The engine, if the front end brought none.
    std::optional<Engine> own_engine;

private:
    void apply_config(const std::string& file, std::span<const Command> others);

    std::string name_;
    Fields fields_;
    Arguments arguments_;
    std::vector<std::string> inputs_;
    std::vector<std::pair<std::string, std::string>> outputs_;
};

}  // namespace ulam::commands
