#include "api/commands/call.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <numeric>

#include "engine/runtime/profile.hpp"
#include "io/output/formats.hpp"
#include "io/text/encoding.hpp"
#include "models/base/letters.hpp"

namespace ulam::commands {
namespace {

/// As a shell would read it back.
std::string shell_word(const std::string& word) {
    const auto is_plain = [](char letter) {
        return is_letter(letter) || is_digit(letter) ||
               std::string_view("%+,-./:=@^_").find(letter) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string quoted = "'";
    for (const char letter : io::valid_utf8(word))
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    return quoted + '\'';
}

void say_profile(const Profile& profile, const FrontEnd& front) {
    const auto seconds = profile.seconds();
    const double total = std::reduce(seconds.begin(), seconds.end());
    const auto say_row = [&](std::string_view name, double time, std::string_view remark) {
        front.say("profile", fmt::format("{:<8} {:>12.3f} ms {:>5.1f}%{}", name, 1e3 * time,
                                         100 * time / total, remark));
    };
    for (const auto& [name, phase] : words(Phase{}))
        say_row(name, seconds[static_cast<std::size_t>(phase)], "");
    say_row("total", total, "");
    if (profile.gpu_seconds > 0)
        say_row("gpu", profile.gpu_seconds, "  running kernels, alongside the above");
}

}  // namespace

Fields fields_of(Request& request) {
    Fields fields;
    request.declare(fields);
    // The call reads these two for itself.
    const auto ignore = [](const std::string&) {};
    fields.add("config", "FILE", "FilePath", "These options in TOML; those given here win", ignore)
        .role = Option::Role::input;
    fields.add("profile", "", "bool", "Say where the time went", ignore).of_output().role =
        Option::Role::flag;
    return fields;
}

Call::Call(const Command& command, std::span<const Command> others, Arguments arguments,
           FrontEnd front_end)
    : front(std::move(front_end)),
      result(new Result{command.make(), doc::Document(command.name)}),
      name_(command.name),
      fields_(fields_of(*result->request)),
      arguments_(std::move(arguments)) {
    if (has("config")) apply_config(arguments_.at("config").back(), others);
    for (const Option& option : fields_.options) {
        const auto given = arguments_.find(option.name);
        if (given == arguments_.end()) {
            if (option.is_required)
                throw InputError(fmt::format("{} is needed: {}", option.spelling(), option.help));
            continue;
        }
        std::vector<std::string>& texts = given->second;
        if (!option.repeats) texts.erase(texts.begin(), texts.end() - 1);
        for (const std::string& text : texts) {
            try {
                option.set(text);
            } catch (const FieldError& error) {
                throw InputError(error.what());
            }
            if (option.role == Option::Role::input)
                inputs_.push_back(option.file_in ? option.file_in(text) : text);
        }
        if (option.role == Option::Role::flag && texts.back() == "false") arguments_.erase(given);
    }
}

/// Keys at the top serve every command that has them, and those under [price] that command alone.
void Call::apply_config(const std::string& file, std::span<const Command> others) {
    std::vector<CLI::ConfigItem> items;
    try {
        items = CLI::ConfigTOML().from_file(file);
    } catch (const CLI::Error& error) {
        throw InputError(std::string("--config: ") + error.what());
    }
    // Either one, typed, replaces the file's whole choice of accuracy.
    const bool accuracy_typed = has("paths") || has("tolerance");
    Arguments filed;
    for (CLI::ConfigItem& item : items) {
        if (item.name == "++" || item.name == "--") continue;
        std::ranges::replace(item.name, '_', '-');
        const auto is_meant_for = [&](const std::string& command) {
            return item.parents.empty() || item.parents == std::vector{command};
        };
        const auto owns_it = [&](const Command& other) {
            if (!is_meant_for(other.name)) return false;
            const Fields theirs = fields_of(*other.make());
            return theirs.find(item.name) && !theirs.find(item.name)->is_positional;
        };
        // Python lacks some commands, whose sections it leaves alone.
        const bool is_for_a_stranger =
            !front.prints && !item.parents.empty() &&
            std::ranges::count(others, item.parents[0], &Command::name) == 0;
        const Option* option = is_meant_for(name_) ? fields_.find(item.name) : nullptr;
        if (item.name == "config" ||
            (option ? option->is_positional
                    : std::ranges::none_of(others, owns_it) && !is_for_a_stranger))
            throw InputError(fmt::format("{}: {}: is not an option", file, item.fullname()));
        if (!option || (accuracy_typed && (item.name == "paths" || item.name == "tolerance")))
            continue;
        if (item.inputs.empty() || (item.inputs.size() > 1 && !option->repeats))
            throw InputError(fmt::format("{}: {}: takes one value", file, item.fullname()));
        filed[item.name] = item.inputs;
    }
    arguments_.merge(filed);
}

std::shared_ptr<Result> Call::run() {
    std::optional<Profile> profile;
    if (has("profile")) profile.emplace();
    for (const Option& option : fields_.options) {
        if (option.role != Option::Role::input || !has(option.name) || !front.read_parquet)
            continue;
        for (const std::string& text : arguments_.at(option.name)) {
            const std::string path = option.file_in ? option.file_in(text) : text;
            const InPhase reading(Phase::read);
            if (io::ending_of(path) == "parquet" && !front.books.contains(path))
                front.read_parquet(path, option.name.ends_with("book"), *this);
        }
    }
    result->request->run(*this);
    if (profile) say_profile(*profile, front);
    // The results are out, and the next job may want the name.
    if (has("checkpoint") && is_first_rank())
        std::remove(arguments_.at("checkpoint").back().c_str());
    return result;
}

Provenance Call::provenance() const { return {front.prints ? written_out(true) : "", log.files()}; }

std::string Call::written_out(bool with_outputs) const {
    std::string text = "ulam " + name_;
    for (const Option& option : fields_.options) {
        if (!has(option.name) || option.name == "config" || (option.is_of_output && !with_outputs))
            continue;
        for (const std::string& value : arguments_.at(option.name)) {
            text += option.is_positional ? " " + shell_word(value)
                    : option.role == Option::Role::flag && value == "true"
                        ? " --" + option.name
                        : fmt::format(" --{}={}", option.name, shell_word(value));
        }
    }
    return text;
}

std::string Call::claim_output(const std::string& path, std::string_view option) {
    namespace fs = std::filesystem;
    std::error_code absent;
    const auto is_path = [&](const std::string& input) {
        return fs::equivalent(input, path, absent);
    };
    if (std::ranges::any_of(inputs_, is_path))
        throw InputError(fmt::format("{}: {} is an input, and would be overwritten", option, path));
    // Outputs need not exist yet.
    const std::string place = path.empty() || path == "-"
                                  ? "-"
                                  : fs::weakly_canonical(fs::absolute(path), absent).string();
    for (const auto& [other, its_place] : outputs_) {
        if (its_place == place)
            throw InputError(fmt::format("{}: goes to the same place as {}", option, other));
    }
    outputs_.emplace_back(option, place);
    return is_first_rank() ? path : "/dev/null";
}

void Call::warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings)
        front.say("warning", document.warnings.emplace_back(warning));
}

}  // namespace ulam::commands
