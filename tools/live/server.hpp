#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "tools/live/job.hpp"

namespace ulam::live {

/// Serves the page and its questions on 127.0.0.1, under a random token. docs/live.md has its
/// rules and limits.
class Server {
public:
    /// Makes the job that answers a question to one view. It is called on the server's thread, so
    /// it must be quick. It returns null for an unknown view, and throws `Error` for a bad
    /// question.
    using Answer = std::function<Job(std::string_view view, const std::string& question)>;

    /// Starts to listen. Port 0 is any free one. Throws `MachineError`.
    Server(std::uint16_t port, Answer answer);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    /// The page's address, with the token.
    [[nodiscard]] std::string address() const;
    /// Serves until the process is interrupted or told to end.
    void run();

private:
    class Listener;
    class Connection;

    std::unique_ptr<Listener> listener_;
};

}  // namespace ulam::live
