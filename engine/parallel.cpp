#include "engine/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "engine/heartbeat.hpp"
#include "models/errors.hpp"

namespace ulam {

unsigned thread_count(unsigned requested) {
    if (requested > 0) return requested;
    // Under a batch scheduler this is fewer than the machine has.
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(std::thread::hardware_concurrency(), 1U);
}

void parallel_for(std::size_t items, unsigned threads,
                  const std::function<void(std::size_t, unsigned)>& work) {
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> has_failed = false;
    std::exception_ptr failure;
    const auto drain = [&](unsigned worker) {
        try {
            const Heartbeat heartbeat([&] {
                if (has_failed) throw Cancelled();
            });
            for (std::size_t item = next++; item < items; item = next++) {
                Heartbeat::beat();
                work(item, worker);
            }
        } catch (...) {
            next = items;
            if (!has_failed.exchange(true)) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> others;
        for (unsigned worker = 1; worker < threads && worker < items && next < items; ++worker) {
            others.emplace_back(drain, worker);
        }
        drain(0);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace ulam
