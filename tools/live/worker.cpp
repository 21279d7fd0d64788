#include "tools/live/worker.hpp"

#include <algorithm>

#include "engine/runtime/heartbeat.hpp"
#include "io/output/json_object.hpp"
#include "io/text/encoding.hpp"
#include "models/base/errors.hpp"

namespace ulam::live {

Worker::Worker(std::chrono::seconds most_work)
    : most_work_(most_work), thread_([this] { work(); }) {}

Worker::~Worker() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void Worker::add(std::shared_ptr<Task> task) {
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Task>& earlier : tasks_) {
        if (!task->client.empty() && earlier->client == task->client) earlier->is_cancelled = true;
    }
    tasks_.push_back(std::move(task));
    has_new_task_ = true;
    wake_.notify_one();
}

void Worker::work() {
    std::unique_lock lock(mutex_);
    for (;;) {
        wake_.wait(lock, [&] { return is_stopping_ || !tasks_.empty(); });
        if (is_stopping_) return;
        const std::shared_ptr<Task> task = *std::ranges::min_element(
            tasks_, {}, [](const auto& one) { return one->is_cancelled ? -1 : one->rounds; });
        has_new_task_ = false;
        lock.unlock();
        const bool has_more = run_round(*task);
        if (!has_more) task->finish();
        lock.lock();
        if (!has_more) tasks_.remove(task);
    }
}

bool Worker::run_round(Task& task) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point began = Clock::now();
    const auto worked = [&] { return task.worked + (Clock::now() - began); };
    const auto end_with = [&](std::string_view key, const std::string& text) {
        task.reply(io::JsonObject().add(key, io::valid_utf8(text)).text());
        return false;
    };
    try {
        const Heartbeat heartbeat([&] {
            const bool makes_way = has_new_task_ && task.rounds > 0;
            if (task.is_cancelled || is_stopping_ || makes_way || worked() > most_work_)
                throw Cancelled();
        });
        Heartbeat::beat();
        if (!task.job(task.reply)) return end_with("end", "done");
        ++task.rounds;
        task.worked = worked();
    } catch (const Cancelled&) {
        if (task.is_cancelled) return end_with("end", "cancelled");
        if (worked() > most_work_) return end_with("end", "limit");
    } catch (const std::exception& error) {
        return end_with("error", error.what());
    }
    return true;
}

}  // namespace ulam::live
