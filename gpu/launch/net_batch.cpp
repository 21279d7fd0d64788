#include "gpu/launch/net_batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "gpu/launch/packer.hpp"

namespace ulam::gpu {

std::string net_source(NetStage stage, std::size_t drivers) {
    return fmt::format(
        "#include \"gpu/kernels/net_launch.hpp\"\n"
        "constexpr auto net_stage = static_cast<ulam::gpu::NetStage>({});\n"
        "constexpr int net_drivers = {};\n"
        "#include \"gpu/kernels/net.cuh\"\n",
        static_cast<int>(stage), stage == NetStage::sweep ? drivers : 1);
}

NetBatch::NetBatch(const gaussian::Program& program, std::uint64_t seed, std::size_t most_row_bytes,
                   std::vector<char> memory)
    : program_(program) {
    const std::vector<gaussian::Program::Start> starts = program.starts();
    Packer packer(std::move(memory));
    std::vector<SetRecord> sets;
    std::vector<InSet> items;
    std::vector<InSet> gates;
    std::vector<InSet> sweeps;
    const gaussian::Set none;
    for (unsigned i = 0; i < program.sets.size(); ++i) {
        const gaussian::Set& set = program.sets[i];
        const gaussian::Set& swept = program.runs_sweeps() ? set : none;
        sets.push_back(
            {packer.append(set.items), packer.append(set.terms), packer.append(set.loadings),
             packer.append(set.factors), packer.append(set.gates), packer.append(set.decisions),
             packer.append(set.cells), packer.append(swept.sweeps), packer.append(swept.steps),
             packer.append(swept.uses), packer.append(swept.spans),
             static_cast<unsigned>(starts[i].item), static_cast<unsigned>(starts[i].term),
             static_cast<unsigned>(starts[i].sweep_sum), static_cast<int>(starts[i].gate_row)});
        for (unsigned place = 0; place < swept.sweeps.size(); ++place) {
            sweeps.push_back({i, place});
            const double work = swept.sweeps[place].steps * std::pow(program.drivers.size(), 2) +
                                2.0 * swept.uses.size() / swept.sweeps.size();
            sweep_work_ = std::max(sweep_work_, work);
        }
        for (unsigned place = 0; place < set.items.size(); ++place) items.push_back({i, place});
        for (unsigned place = 0; place < set.gates.size(); ++place) gates.push_back({i, place});
    }
    gate_count_ = static_cast<unsigned>(gates.size());
    sweep_count_ = static_cast<unsigned>(sweeps.size());

    NetLaunch& launch = arguments_;
    launch.keys = philox_keys(seed);
    launch.nodes = packer.append(program.tree.nodes);
    launch.matrices = packer.append(program.tree.matrices);
    launch.forms = packer.append(program.forms);
    launch.loadings = packer.append(program.loadings);
    launch.seeds = packer.append(program.seeds);
    launch.sets = packer.append(sets);
    launch.items = packer.append(items);
    launch.gates = packer.append(gates);
    launch.sweeps = packer.append(sweeps);
    launch.drivers = packer.append(program.drivers);
    launch.states = program.tree.states;
    launch.item_count = static_cast<unsigned>(items.size());
    launch.term_count = static_cast<unsigned>(starts.back().term);
    launch.sweep_sum_count = static_cast<unsigned>(starts.back().sweep_sum);
    launch.seed_row = static_cast<unsigned>(starts.back().gate_row);
    launch.row_count =
        launch.seed_row + (sweeps.empty() ? 0 : launch.item_count * gaussian::part_count);
    launch.tiles = program.tiles;
    launch.replicate_rank = program.rank_among(program.paths() / replicates);
    launch.rank = program.rank_among(program.paths());
    launch.kind = program.wanted.adjoints;
    data = std::move(packer).finish();

    const auto room_for = [&](bool is_wanted, std::size_t floats) {
        constexpr std::size_t alignment = 512;
        if (!is_wanted) return -1LL;
        const auto offset = static_cast<long long>(workspace_bytes);
        workspace_bytes += (floats * sizeof(float) + alignment - 1) / alignment * alignment;
        return offset;
    };
    const bool has_quantiles = program.wanted.confidence > 0;
    launch.sums = room_for(true, 2 * items.size() * replicates * gaussian::sum_count);
    launch.adjoints =
        room_for(program.wanted.adjoint_copies() > 0, replicates * starts.back().term);
    launch.sweep_sums = room_for(program.runs_sweeps(), replicates * starts.back().sweep_sum);
    zeroed_bytes = workspace_bytes;
    launch.quantiles = room_for(has_quantiles, items.size() * (replicates + 1));
    launch.exposures = room_for(has_quantiles, items.size() * program.paths());
    launch.parts =
        room_for(program.wanted.parts, items.size() * gaussian::part_count * program.paths());
    launch.values_of_forms = room_for(true, program.forms.size() * program.paths());
    const std::size_t floats_a_tile =
        std::size_t{replicates} * std::max(launch.row_count, 1U) * gaussian::tile_paths;
    launch.present_tiles = static_cast<unsigned>(
        std::clamp<std::size_t>(most_row_bytes / sizeof(float) / floats_a_tile, 1, program.tiles));
    launch.rows = room_for(true, launch.present_tiles * floats_a_tile);
}

NetStage NetBatch::item_stage() const {
    if (sweep_count_ > 0) return NetStage::seed;
    return arguments_.kind == gaussian::Adjoints::given ? NetStage::share : NetStage::measure;
}

std::vector<NetStage> NetBatch::stages() const {
    std::vector<NetStage> result = {NetStage::simulate};
    if (!program_.forms.empty()) result.push_back(NetStage::read);
    if (arguments_.item_count > 0) result.push_back(item_stage());
    if (sweep_count_ > 0) result.push_back(NetStage::sweep);
    if (gate_count_ > 0) result.push_back(NetStage::decide);
    if (arguments_.quantiles >= 0) result.push_back(NetStage::rank);
    if (program_.wanted.is_allocation()) result.push_back(NetStage::add_up);
    return result;
}

void NetBatch::for_each_launch(
    unsigned lanes, bool in_one_go,
    const std::function<void(const NetLaunch&, unsigned warps)>& launch) const {
    NetLaunch arguments = arguments_;
    // `work` is of one of the stage's units, in about the time of one term on one tile.
    const auto launch_stage = [&](NetStage stage, unsigned first, unsigned end, unsigned warps_each,
                                  double work) {
        const double most_work = in_one_go ? 1e12 : 1e8;
        const auto most =
            static_cast<unsigned>(std::clamp(most_work / work, 1.0, 0x1p30 / warps_each));
        arguments.stage = stage;
        for (arguments.first = first; arguments.first < end; arguments.first += arguments.count) {
            arguments.count = std::min(most, end - arguments.first);
            launch(arguments, stage == NetStage::add_up ? (arguments.count + lanes - 1) / lanes
                                                        : arguments.count * warps_each);
        }
    };
    const double terms_an_item = (arguments.term_count + 1.0) / (arguments.item_count + 1.0);
    for (unsigned tile = 0; tile < arguments.tiles; tile += arguments_.present_tiles) {
        arguments.first_tile = tile;
        arguments.present_tiles = std::min(arguments_.present_tiles, arguments.tiles - tile);
        const unsigned tiles = replicates * arguments.present_tiles;
        for (unsigned first = 0; const unsigned end : program_.tree.level_ends)
            launch_stage(NetStage::simulate, std::exchange(first, end), end, tiles,
                         1.0 * tiles * (arguments.states + 1) * (arguments.states + 4));
        launch_stage(NetStage::read, 0, program_.forms.size(), tiles, 4.0 * tiles);
        launch_stage(NetStage::decide, 0, gate_count_, tiles, 100.0 * tiles);
        launch_stage(item_stage(), 0, arguments.item_count, replicates, 4 * terms_an_item * tiles);
        launch_stage(NetStage::sweep, 0, sweep_count_, replicates, sweep_work_ * tiles);
    }
    if (arguments.quantiles >= 0)
        launch_stage(NetStage::rank, 0, arguments.item_count, replicates + 1,
                     30.0 * replicates * arguments.tiles);
    if (program_.wanted.is_allocation())
        launch_stage(NetStage::add_up, 0, arguments.term_count, 1, 1);
}

gaussian::Results NetBatch::collect(
    const std::function<void(void* to, std::size_t offset, std::size_t bytes)>& download) const {
    gaussian::Results results(program_);
    const auto fetch = [&](auto& numbers, long long offset) {
        if (!numbers.empty()) download(numbers.data(), offset, std::span(numbers).size_bytes());
    };
    fetch(results.sums, arguments_.sums);
    fetch(results.quantiles, arguments_.quantiles);
    fetch(results.adjoints, arguments_.adjoints);
    fetch(results.sweep_sums, arguments_.sweep_sums);
    fetch(results.parts, arguments_.parts);
    fetch(results.forms, arguments_.values_of_forms);
    return results;
}

}  // namespace ulam::gpu
