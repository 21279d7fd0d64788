#include <fmt/format.h>

#include "engine/cpu/cpu_device.hpp"
#include "engine/runtime/parallel.hpp"
#include "gpu/inventory.hpp"
#include "io/output/escape.hpp"
#include "tools/cli/commands.hpp"
#include "tools/demo/demos.hpp"

namespace ulam::commands {
namespace {

enum class Demo : std::uint8_t { matrix_add, matmul, transfer, mandelbrot, pricing };

constexpr Words<Demo, 5> words(Demo /*tag*/) {
    return {{{"matrix-add", Demo::matrix_add},
             {"matmul", Demo::matmul},
             {"transfer", Demo::transfer},
             {"mandelbrot", Demo::mandelbrot},
             {"pricing", Demo::pricing}}};
}

/// Adds its name to `hardware`, or that there is none. `fault` gets why a driver did not work.
std::unique_ptr<demo::Workbench> find_workbench(const DeviceChoice& device, std::string& hardware,
                                                std::string& fault) {
    if (device.kind == DeviceChoice::Kind::cpu) {
        hardware += "not timed, as --device cpu asks";
        return nullptr;
    }
    if (device.kind == DeviceChoice::Kind::automatic && !gpu::has_driver()) {
        hardware += "none on this machine";
        return nullptr;
    }
    try {
        std::unique_ptr<demo::Workbench> gpu = demo::make_workbench(device.ordinal);
        hardware += gpu->name();
        return gpu;
    } catch (const MachineError& error) {
        if (device.kind == DeviceChoice::Kind::gpu)
            throw MachineError(fmt::format("no usable GPU: {}", error.what()));
        hardware += "none that can be used";
        fault = error.what();
        return nullptr;
    }
}

class DemoJob final : public Request {
    void declare(Fields& fields) override {
        fields.text("name", "NAME", name_, "matrix-add, matmul, transfer, mandelbrot or pricing")
            .positional()
            .required();
        fields.flag("quick", is_quick_, "The small sizes alone");
        running_.declare_device(fields);
        outputs_.declare_report(fields);
    }

    void run(Call& call) override {
        constexpr std::array<std::pair<const char*, void (*)(const demo::Stage&)>, 5> demos = {
            {{"Matrix addition", demo::show_matrix_add},
             {"Matrix multiplication", demo::show_matmul},
             {"The cost of moving data", demo::show_transfer},
             {"Mandelbrot", demo::show_mandelbrot},
             {"Pricing an autocallable", demo::show_pricing}}};
        const auto& [title, show] =
            demos.at(static_cast<std::size_t>(parse_word<Demo>(name_, "demo")));
        const DeviceChoice device = running_.device;
        const unsigned threads = thread_count(running_.threads);
        io::Sink sink(call.claim_output("", "the demo's tables"));
        PageFile page_file(outputs_, call);

        std::string hardware =
            fmt::format("CPU: {}. GPU: ", make_cpu_device(threads)->description());
        std::string fault;
        const std::unique_ptr<demo::Workbench> gpu = find_workbench(device, hardware, fault);
        if (!fault.empty()) call.front.say("note", "no usable GPU: " + fault);
        hardware += '.';
        page::Page page(title, hardware, bench::day_of_timing());
        show({threads, gpu.get(), device.ordinal, is_quick_, sink, page});
        sink.write(io::printable(hardware) + '\n');
        sink.commit();
        page_file.write(page.html());
    }

    std::string name_;
    bool is_quick_ = false;
    RunOptions running_;
    OutputOptions outputs_;
};

}  // namespace

Command demo_command() {
    return Command::of<DemoJob>("demo", "Show what a GPU gains and what it costs, for a talk",
                                "demo mandelbrot --report mandelbrot.html");
}

}  // namespace ulam::commands
