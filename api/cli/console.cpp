#include "api/cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "api/commands/call.hpp"
#include "engine/runtime/stopwatch.hpp"
#include "io/output/escape.hpp"

namespace ulam::cli {
namespace {

class ProgressBar {
public:
    explicit ProgressBar(std::string label);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void show(double share);

private:
    std::string label_;
    bool on_terminal_;
    Stopwatch stopwatch_;
    double next_draw_ = 0;
};

}  // namespace

void say(std::string_view level, std::string_view message) {
    // The only line breaks kept are those of a script's excerpt, which its margin sets apart.
    constexpr std::string_view margin = "\n    | ";
    std::string text;
    for (std::size_t at = 0; (at = message.find(margin)) != std::string_view::npos;) {
        text.append(io::printable(message.substr(0, at))).append(margin);
        message.remove_prefix(at + margin.size());
    }
    text += io::printable(message);
    std::fputs(fmt::format("ulam: {}: {}\n", io::printable(level), text).c_str(), stderr);
}

int say_failure(const std::string& prefix) {
    try {
        throw;
    } catch (const InputError& error) {
        say("error", prefix + error.what());
        return commands::bad_input;
    } catch (const std::bad_alloc&) {
        say("error", prefix + "out of memory");
    } catch (const std::exception& error) {
        say("error", prefix + error.what());
    }
    return commands::machine_failed;
}

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {
    show(0);
}

ProgressBar::~ProgressBar() {
    if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::show(double share) {
    const double seconds = stopwatch_.seconds();
    if (!on_terminal_ || seconds < next_draw_) return;
    next_draw_ = seconds + 0.1;
    constexpr int width = 30;
    const int filled = std::clamp(static_cast<int>(share * width), 0, width);
    const std::string line = fmt::format("\r{} [{:<{}}] {:3.0f}% {:.1f} s\x1b[K", label_,
                                         std::string(filled, '#'), width, 100 * share, seconds);
    std::fputs(line.c_str(), stderr);
}

OnProgress progress_bar(const std::string& label) {
    return [bar = std::make_shared<ProgressBar>(label)](double share) { bar->show(share); };
}

}  // namespace ulam::cli
