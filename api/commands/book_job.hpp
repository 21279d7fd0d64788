#pragma once

#include "api/commands/delivery.hpp"
#include "api/commands/shared_options.hpp"
#include "engine/workers/checkpoint.hpp"

namespace ulam::commands {

/// A command that values a book. The whole call is checked before the book is read.
class BookJob : public Request {
public:
    void run(Call& call) final;

protected:
    /// Checks the options against each other. Throws `InputError`.
    virtual void check(Call& /*call*/) {}
    /// Reads any other files, does the work and fills the document.
    virtual void work(Call& call, Engine& engine) = 0;

    /// The long part of the work, which shows its progress and can resume from a checkpoint. All
    /// inputs must have been read.
    void resumably(Call& call, Engine& engine, const std::string& stage,
                   const std::function<void(const OnProgress&)>& job);
    /// Adds the device, the time and the random numbers to the record of the run, and returns them
    /// as a line for people, to whom the last matter only if something `is_simulated`.
    std::string record_run(Call& call, const RunInfo& run, bool is_simulated) const;

    BookOptions reading_;
    RunOptions running_;
    OutputOptions outputs_;
    const Settings& settings_ = running_.settings;
    std::shared_ptr<const io::Book> book_;

private:
    std::string checkpoint_path_;
};

/// What a book's underlyings have, so that a footer says only what applies to them.
struct MarketTraits {
    explicit MarketTraits(const io::Book& book);

    bool has_surface = false;
    bool has_random_variance = false;
    bool has_pillars = false;
    bool has_dividends = false;
};

/// `text`, and the currency if there is one.
std::string with_currency(const std::string& text, const std::string& currency);

}  // namespace ulam::commands
