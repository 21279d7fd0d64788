#pragma once

#include "tools/demo/demos.hpp"

/// What the demos share.
namespace ulam::demo {

using Time = std::optional<bench::Timing>;

/// The median, after one call that is not counted unless it is long.
bench::Timing time_of(const std::function<void()>& work);
/// The same, until the card has finished.
bench::Timing time_on(Workbench& gpu, const std::function<void()>& work);

/// Calls `work(first, last)` for parts of `count` elements, on as many threads as repay starting.
void in_parts(std::size_t count, unsigned threads,
              const std::function<void(std::size_t, std::size_t)>& work);

/// From −4 to 4, so that sums of their products are exact in float.
std::vector<float> small_whole_numbers(std::size_t count, unsigned seed);

template <class Item>
Memory copy_to(Workbench& gpu, const std::vector<Item>& items) {
    Memory memory = gpu.on_card(items.size() * sizeof(Item));
    gpu.upload(memory, items.data(), items.size() * sizeof(Item));
    return memory;
}

template <class Item>
std::vector<Item> copy_from(Workbench& gpu, const Memory& memory, std::size_t count) {
    std::vector<Item> items(count);
    gpu.download(items.data(), memory, count * sizeof(Item));
    return items;
}

/// Throws `MachineError` that names `who`.
void require_right(bool is_right, std::string_view who);

/// Lines on logarithmic axes, which gain a point at a time.
class Race {
public:
    Race(std::string title, std::string x_title, std::string y_title);

    void add(const std::string& name, double x, std::optional<double> y);
    void add_milliseconds(const std::string& name, double x, const Time& time);

    page::LineChart chart;
};

}  // namespace ulam::demo
