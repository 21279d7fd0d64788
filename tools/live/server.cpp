#include "tools/live/server.hpp"

#include <fmt/format.h>
#include <unistd.h>

// Boost 1.74 uses this without including it.
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <csignal>

#include "models/base/errors.hpp"
#include "tools/live/page_files.hpp"
#include "tools/live/worker.hpp"

namespace ulam::live {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr std::uint32_t most_header_bytes = 16'384;
constexpr std::size_t most_body_bytes = 16'384;
constexpr std::size_t most_client_bytes = 64;
constexpr std::size_t most_unsent_bytes = std::size_t{4} << 20;
constexpr std::size_t most_connections = 128;
constexpr std::size_t most_jobs = 64;
/// For a request to arrive, and for a client to take a piece of its answer.
constexpr std::chrono::seconds patience(10);
constexpr std::chrono::seconds most_work(120);

std::string random_token() {
    std::array<unsigned char, 16> bytes;
    if (getentropy(bytes.data(), bytes.size()) != 0)
        throw MachineError("the system gives no random bytes for a token");
    std::string token;
    for (const unsigned char byte : bytes) token += fmt::format("{:02x}", byte);
    return token;
}

/// Its time does not tell how much of a guess was right.
bool starts_with_secret(std::string_view text, std::string_view secret) {
    if (text.size() < secret.size()) return false;
    volatile unsigned difference = 0;
    for (std::size_t i = 0; i < secret.size(); ++i)
        difference = difference | static_cast<unsigned char>(text[i] ^ secret[i]);
    return difference == 0;
}

/// The end of a response's body is that of its connection, so an answer can go out line by line.
std::string head_of(http::status status, std::string_view type) {
    http::response<http::empty_body> response(status, 11);
    response.keep_alive(false);
    response.set(http::field::content_type, fmt::format("{}; charset=utf-8", type));
    response.set(http::field::cache_control, "no-store");
    response.set("Content-Security-Policy",
                 "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                 "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    response.set("Cross-Origin-Resource-Policy", "same-origin");
    response.set("Referrer-Policy", "same-origin");
    response.set("X-Content-Type-Options", "nosniff");
    std::ostringstream text;
    text << response.base();
    return text.str();
}

std::string_view type_of(std::string_view file) {
    return file.ends_with(".html")  ? "text/html"
           : file.ends_with(".js")  ? "text/javascript"
           : file.ends_with(".css") ? "text/css"
                                    : "text/plain";
}

}  // namespace

class Server::Listener {
public:
    Listener(std::uint16_t port, Answer answer_to) : answer(std::move(answer_to)) {
        try {
            acceptor = tcp::acceptor(loop, {asio::ip::address_v4::loopback(), port});
        } catch (const boost::system::system_error& error) {
            throw MachineError(
                fmt::format("cannot listen on port {}: {}", port, error.code().message()));
        }
    }

    void accept();
    [[nodiscard]] std::string host(std::string_view name) const {
        return fmt::format("{}:{}", name, acceptor.local_endpoint().port());
    }

    const Answer answer;
    const std::string root = '/' + random_token() + '/';
    asio::io_context loop;
    tcp::acceptor acceptor{loop};
    asio::signal_set signals{loop, SIGINT, SIGTERM};
    /// The oldest is first.
    std::list<std::weak_ptr<Connection>> connections;
    std::size_t jobs = 0;
    /// It posts to the loop, so it must end first.
    Worker worker{most_work};
};

/// One request and its response. All of it runs on the loop's thread.
class Server::Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(tcp::socket socket, Listener& listener)
        : listener_(listener), stream_(std::move(socket)) {
        ErrorCode ignored;
        stream_.socket().set_option(tcp::no_delay(true), ignored);
        parser_.header_limit(most_header_bytes);
        parser_.body_limit(most_body_bytes);
    }

    void start() {
        stream_.expires_after(patience);
        http::async_read(stream_, buffer_, parser_,
                         [self = shared_from_this()](ErrorCode error, std::size_t) {
                             self->take_request(error);
                         });
    }

    [[nodiscard]] bool has_job() const { return !task_.expired(); }

    void close() {
        if (const auto task = task_.lock()) task->is_cancelled = true;
        stream_.close();
    }

private:
    void take_request(ErrorCode error) {
        if (!stream_.socket().is_open()) return;
        listen_for_end();
        if (error == http::error::body_limit)
            return refuse(http::status::payload_too_large, "the request is over 16,384 bytes");
        if (error == http::error::header_limit)
            return refuse(http::status::request_header_fields_too_large, "the header is too long");
        if (error) return refuse(http::status::bad_request, "the request is not HTTP");

        const http::request<http::string_body>& request = parser_.get();
        const std::string host(request[http::field::host]);
        const std::string target(request.target());
        // Another name for this address is another site's, which has bound it to loopback.
        if (request.count(http::field::host) != 1 ||
            (host != listener_.host("127.0.0.1") && host != listener_.host("localhost")))
            return refuse(http::status::forbidden, "the Host is not this server's");
        if (request.count(http::field::origin) > 0 &&
            request[http::field::origin] != "http://" + host)
            return refuse(http::status::forbidden, "the Origin is not this server's");
        if (!starts_with_secret(target, listener_.root))
            return refuse(http::status::forbidden, "open the address that ulam live printed");

        const std::string name = target.substr(listener_.root.size());
        if (request.method() == http::verb::get)
            return send_file(name.empty() ? "index.html" : name);
        if (request.method() == http::verb::post)
            return start_job(name, std::string(request["Ulam-Client"]), request.body());
        refuse(http::status::method_not_allowed, "only GET and POST are served");
    }

    void send_file(std::string_view name) {
        const auto file = page_files().find(name);
        if (file == page_files().end()) return refuse(http::status::not_found, "no such page");
        send(head_of(http::status::ok, type_of(name)).append(file->second));
        finish();
    }

    void start_job(std::string_view view, std::string client, const std::string& question) {
        if (client.size() > most_client_bytes)
            return refuse(http::status::bad_request, "Ulam-Client is too long");
        if (listener_.jobs >= most_jobs)
            return refuse(http::status::service_unavailable, "too many requests are waiting");
        const auto task = std::make_shared<Worker::Task>();
        try {
            task->job = listener_.answer(view, question);
        } catch (const Error& fault) {
            return refuse(http::status::bad_request, fault.what());
        }
        if (!task->job) return refuse(http::status::not_found, "no such view");
        task->client = std::move(client);
        Listener& listener = listener_;
        task->reply = [&listener, weak = weak_from_this()](const std::string& line) {
            asio::post(listener.loop, [weak, line] {
                if (const auto self = weak.lock()) self->send(line + '\n');
            });
        };
        task->finish = [&listener, weak = weak_from_this()] {
            asio::post(listener.loop, [&listener, weak] {
                --listener.jobs;
                if (const auto self = weak.lock()) self->finish();
            });
        };
        task_ = task;
        ++listener_.jobs;
        send(head_of(http::status::ok, "application/x-ndjson"));
        listener_.worker.add(task);
    }

    void refuse(http::status status, std::string_view cause) {
        send(head_of(status, "text/plain").append(cause).append("\n"));
        finish();
    }

    /// A client that leaves takes its job with it. What it sends meanwhile is dropped: closing with
    /// bytes unread would reset the connection before a refusal was read.
    void listen_for_end() {
        stream_.socket().async_read_some(asio::buffer(dropped_),
                                         [self = shared_from_this()](ErrorCode error, std::size_t) {
                                             if (!error) return self->listen_for_end();
                                             if (!self->is_finished_) self->close();
                                             self->farewell_.cancel();
                                         });
    }

    void send(std::string_view text) {
        if (!stream_.socket().is_open()) return;
        if (unsent_.size() > most_unsent_bytes) return close();
        unsent_ += text;
        flush();
    }

    void finish() {
        is_finished_ = true;
        flush();
    }

    void flush() {
        if (!sending_.empty() || !stream_.socket().is_open()) return;
        if (!unsent_.empty()) {
            sending_.swap(unsent_);
            stream_.expires_after(patience);
            asio::async_write(stream_, asio::buffer(sending_),
                              [self = shared_from_this()](ErrorCode error, std::size_t) {
                                  self->sending_.clear();
                                  error ? self->close() : self->flush();
                              });
        } else if (is_finished_) {
            ErrorCode ignored;
            stream_.socket().shutdown(tcp::socket::shutdown_send, ignored);
            farewell_.expires_after(std::chrono::seconds(1));
            farewell_.async_wait([self = shared_from_this()](ErrorCode) { self->close(); });
        }
    }

    Listener& listener_;
    boost::beast::tcp_stream stream_;
    /// Ends a finished connection that its client keeps open.
    asio::steady_timer farewell_{listener_.loop};
    boost::beast::flat_buffer buffer_{most_header_bytes + most_body_bytes};
    http::request_parser<http::string_body> parser_;
    std::array<char, 4096> dropped_ = {};
    std::string unsent_;
    std::string sending_;
    bool is_finished_ = false;
    std::weak_ptr<Worker::Task> task_;
};

void Server::Listener::accept() {
    acceptor.async_accept([this](ErrorCode error, tcp::socket socket) {
        connections.remove_if([](const auto& one) { return one.expired(); });
        // Idle connections must not keep the page out, so the oldest with no job makes room.
        if (error || connections.size() >= most_connections) {
            const auto idle = std::ranges::find_if(
                connections, [](const auto& one) { return !one.lock()->has_job(); });
            if (idle != connections.end()) {
                idle->lock()->close();
                connections.erase(idle);
            }
        }
        if (!error) {
            const auto connection = std::make_shared<Connection>(std::move(socket), *this);
            connections.push_back(connection);
            connection->start();
        }
        accept();
    });
}

Server::Server(std::uint16_t port, Answer answer)
    : listener_(std::make_unique<Listener>(port, std::move(answer))) {}

Server::~Server() = default;

std::string Server::address() const {
    return "http://" + listener_->host("127.0.0.1") + listener_->root;
}

void Server::run() {
    listener_->signals.async_wait([this](ErrorCode, int) { listener_->loop.stop(); });
    listener_->accept();
    listener_->loop.run();
}

}  // namespace ulam::live
