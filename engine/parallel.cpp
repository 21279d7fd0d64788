#include "engine/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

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
    std::mutex mutex;
    std::exception_ptr failure;
    const auto drain = [&](unsigned worker) {
        try {
            for (std::size_t item = next++; item < items; item = next++) work(item, worker);
        } catch (...) {
            next = items;
            const std::lock_guard lock(mutex);
            if (!failure) failure = std::current_exception();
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
