#pragma once

#include "gpu/demo/workbench.hpp"
#include "tools/bench/tables.hpp"

/// For a talk. Each checks its results, and throws `MachineError` if they are wrong.
namespace ulam::demo {

/// What a demo runs on, and where it shows what it finds.
struct Stage {
    /// Prints it, and adds it to the page.
    void show(const page::HtmlTable& table) const {
        bench::print(table, sink);
        bench::add_to_page(table, page);
    }

    /// As the page's key figures. Those that were not timed are left out.
    void show_times(
        const std::vector<std::pair<std::string, std::optional<bench::Timing>>>& times) const {
        std::vector<page::KeyFigure> figures;
        for (const auto& [name, time] : times) {
            if (time) figures.push_back({page::in_words(name), bench::seconds_text(time)});
        }
        page.key_figures(figures);
    }

    unsigned threads;
    /// Null without a GPU.
    Workbench* gpu;
    int ordinal;
    /// The small sizes alone, for a rehearsal.
    bool is_quick;
    io::Sink& sink;
    page::Page& page;
};

void show_matrix_add(const Stage& stage);
void show_matmul(const Stage& stage);
void show_transfer(const Stage& stage);
void show_mandelbrot(const Stage& stage);
void show_pricing(const Stage& stage);

}  // namespace ulam::demo
