#pragma once

#include <functional>
#include <optional>

namespace ulam::bench {

/// A new process that measures one number. This one must not have started CUDA, which does not
/// survive a fork.
class Child {
public:
    explicit Child(const std::function<double()>& measure);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// Waits for it. Absent if `measure` threw.
    [[nodiscard]] std::optional<double> result() const;

private:
    int process_;
    int pipe_;
};

}  // namespace ulam::bench
