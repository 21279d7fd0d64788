#include "tools/study/study.hpp"

#include "cpu_ref/reference.hpp"
#include "tools/cli/commands.hpp"

namespace ulam::commands {
namespace {

enum class StudyName : std::uint8_t {
    coverage,
    sweep,
    steps,
    precision,
    greeks,
    greeks_coverage,
    consistency
};

constexpr Words<StudyName, 7> words(StudyName /*tag*/) {
    return {{{"coverage", StudyName::coverage},
             {"sweep", StudyName::sweep},
             {"steps", StudyName::steps},
             {"precision", StudyName::precision},
             {"greeks", StudyName::greeks},
             {"greeks_coverage", StudyName::greeks_coverage},
             {"consistency", StudyName::consistency}}};
}

class StudyJob final : public Request {
    void declare(Fields& fields) override {
        fields
            .add("name", "NAME", "str",
                 "coverage, sweep, steps, precision, greeks, greeks_coverage or consistency; "
                 "default all",
                 [this](const std::string& name) {
                     names_.push_back(parse_word<StudyName>(name, "NAME"));
                 })
            .positional()
            .repeated();
        fields.count("count", count_, 1, 100'000'000,
                     "Of seeds or of trades. Default: 2000 seeds, 10000 trades; for Greeks 200 and "
                     "2000; 2000 books");
        running_.declare_paths(
            fields, "Default: 2^12, up to 2^15, 2^24 and 2^30 in turn. Otherwise, what each needs");
        fields.list("only", "TEXT", "str", only_, "Products and models, as the rows name them",
                    std::identity());
        fields.count("seed", running_.settings.seed, 0, UINT64_MAX, "The first; default 1");
        running_.declare_device(fields);
        fields.text("output", "FILE", output_, "Write the tables here");
    }

    void run(Call& call) override {
        for (const auto& [word, name] : words(StudyName{})) {
            if (!call.has("name")) names_.push_back(name);
        }
        const bool needs_reference = names_ != std::vector{StudyName::consistency};
        if (const std::string cause = cpu_ref::quantlib_absence();
            needs_reference && !cause.empty())
            throw MachineError("this build has no QuantLib to compare with: " + cause);
        Engine& engine = running_.engine(call);
        study::Request request = {
            .engine = engine, .seed = running_.settings.seed, .paths = running_.settings.paths};
        request.count = count_;
        request.only = only_;
        io::require_true_ending(output_, "-o", "txt");
        io::Sink sink(call.claim_output(output_, "-o"));

        for (const StudyName name : names_) {
            constexpr std::array studies = {
                study::coverage, study::sweep,           study::steps,      study::precision,
                study::greeks,   study::greeks_coverage, study::consistency};
            request.on_progress = call.front.progress(std::string(word_of(name)));
            const study::Findings findings = studies[static_cast<std::size_t>(name)](request);
            request.on_progress = nullptr;
            io::write_table(
                findings.headings, findings.rows.size(),
                [&](std::size_t row) { return findings.rows[row]; }, sink);
            for (const std::string& note : findings.notes) sink.write(note + '\n');
            sink.write(fmt::format("The {} study {}.\n\n", word_of(name),
                                   findings.holds ? "holds" : "FAILS"));
            call.document.has_failed |= !findings.holds;
        }
        sink.write(io::printable("On " + engine.last_run().hardware) + '\n');
        for (const std::string& line : doc::provenance_lines(call.provenance()))
            sink.write(io::printable(line) + '\n');
        sink.commit();
    }

    std::vector<StudyName> names_;
    std::optional<std::size_t> count_;
    std::vector<std::string> only_;
    std::string output_;
    RunOptions running_;
};

}  // namespace

Command study_command() {
    return Command::of<StudyJob>("study",
                                 "Test the error bars and the Greeks, and that the commands agree",
                                 "study coverage --count 200 --only 'digital heston'");
}

}  // namespace ulam::commands
