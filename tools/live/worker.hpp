#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "tools/live/job.hpp"

namespace ulam::live {

/// Runs the jobs of all clients on one thread, since each round takes the whole device. The job
/// that has had the fewest rounds goes first, and a new job interrupts any round but a first.
class Worker {
public:
    struct Task {
        /// A later task of the same client cancels this one.
        std::string client;
        Job job;
        /// These two are called on the worker's thread. `finish` comes after the last reply.
        Reply reply;
        std::function<void()> finish;
        /// Any thread may set it.
        std::atomic<bool> is_cancelled = false;

        int rounds = 0;
        std::chrono::duration<double> worked = {};
    };

    /// A job is stopped once its rounds have taken `most_work` in all.
    explicit Worker(std::chrono::seconds most_work);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    void add(std::shared_ptr<Task> task);

private:
    void work();
    /// Returns whether the task has more to do.
    bool run_round(Task& task);

    std::chrono::seconds most_work_;
    std::mutex mutex_;
    std::condition_variable wake_;
    /// The task that is running stays among them.
    std::list<std::shared_ptr<Task>> tasks_;
    std::atomic<bool> has_new_task_ = false;
    std::atomic<bool> is_stopping_ = false;
    std::thread thread_;
};

}  // namespace ulam::live
