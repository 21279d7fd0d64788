#include <fmt/format.h>

#include "cpu_ref/reference.hpp"
#include "engine/cpu/cpu_device.hpp"
#include "gpu/gpu_device.hpp"
#include "gpu/inventory.hpp"
#include "io/output/json_object.hpp"
#include "tools/cli/commands.hpp"

namespace ulam::commands {
namespace {

struct Found {
    std::string device;
    std::string hardware;
    /// Why it cannot be used. Empty if it can.
    std::string cause = {};
};

std::vector<Found> find_devices() {
    std::vector<Found> found = {{"cpu", make_cpu_device(0)->description()}};
    std::vector<gpu::Card> cards;
    try {
        cards = gpu::find_cards();
    } catch (const MachineError& error) {
        found.push_back({"gpu", "none", error.what()});
    }
    for (int ordinal = 0; const gpu::Card& card : cards) {
        found.push_back(
            {fmt::format("gpu:{}", ordinal),
             fmt::format("{}, compute capability {:.1f}, {} multiprocessors, {} MiB", card.name,
                         card.architecture / 10.0, card.multiprocessors, card.memory_bytes >> 20)});
        try {
            make_gpu_device(ordinal++, 1, {});
        } catch (const MachineError& error) {
            found.back().cause = error.what();
        }
    }
    return found;
}

class DevicesJob final : public Request {
    void declare(Fields& fields) override { outputs_.declare_text(fields); }

    void run(Call& call) override {
        const io::Format format = outputs_.text_format();
        io::Sink sink(call.claim_output(outputs_.output, "-o"));
        const std::vector<Found> found = find_devices();
        std::vector<std::string> libraries = gpu::describe_libraries();
        const std::string quantlib = cpu_ref::quantlib_version();
        libraries.push_back(quantlib.empty()
                                ? "QuantLib: not in this build: " + cpu_ref::quantlib_absence()
                                : "QuantLib " + quantlib);

        if (format == io::Format::json) {
            std::vector<io::JsonObject> devices;
            for (const auto& [device, hardware, cause] : found) {
                devices.emplace_back()
                    .add("device", device)
                    .add("hardware", hardware)
                    .add("usable", cause.empty());
                if (!cause.empty()) devices.back().add("cause", cause);
            }
            sink.write(io::JsonObject().add("devices", devices).add("libraries", libraries).text() +
                       '\n');
        } else if (format == io::Format::csv) {
            sink.write("device,hardware,usable,cause\n");
            for (const auto& [device, hardware, cause] : found) {
                sink.write(fmt::format("{},{},{},{}\n", device, io::csv_cell(hardware),
                                       cause.empty(), io::csv_cell(cause)));
            }
        } else {
            for (const auto& [device, hardware, cause] : found) {
                sink.write(fmt::format("{:<6} {}{}{}\n", device, hardware,
                                       cause.empty() ? "" : "; no usable GPU: ", cause));
            }
            sink.write("\nLibraries\n");
            for (const std::string& library : libraries) sink.write("  " + library + '\n');
        }
        sink.commit();
    }

    OutputOptions outputs_;
};

}  // namespace

Command devices_command() {
    return Command::of<DevicesJob>(
        "devices", "List the hardware, and why a GPU cannot be used if it cannot", "devices");
}

}  // namespace ulam::commands
