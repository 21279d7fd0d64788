#include "tools/cli/profile.hpp"

#include <fmt/format.h>

#include <numeric>

#include "tools/cli/console.hpp"

namespace ulam::cli {

void say_profile(const Profile& profile) {
    const auto seconds = profile.seconds();
    const double total = std::reduce(seconds.begin(), seconds.end());
    const auto say_row = [&](std::string_view name, double time, std::string_view remark) {
        say("profile", fmt::format("{:<8} {:>12.3f} ms {:>5.1f}%{}", name, 1e3 * time,
                                   100 * time / total, remark));
    };
    for (const auto& [name, phase] : words(Phase{}))
        say_row(name, seconds[static_cast<std::size_t>(phase)], "");
    say_row("total", total, "");
    if (profile.gpu_seconds > 0)
        say_row("gpu", profile.gpu_seconds, "  running kernels, alongside the above");
}

}  // namespace ulam::cli
