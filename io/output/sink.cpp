#include "io/output/sink.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "io/input_log.hpp"
#include "models/errors.hpp"

namespace ulam::io {

namespace fs = std::filesystem;

Sink::Sink(const std::string& path) : name_(path) {
    if (path.empty() || path == "-") {
        name_ = "standard output";
        stream_ = stdout;
        return;
    }
    // Renaming over a device or a pipe would destroy it.
    std::error_code error;
    if (!fs::exists(path, error) || fs::is_regular_file(path, error)) {
        target_ = fs::weakly_canonical(path, error).string();
        if (error)
            throw InputError(fmt::format("{}: cannot be written: {}", name_, error.message()));
        // Process numbers repeat in containers, and a kill may have left a draft.
        draft_ = fmt::format("{}.{:08x}.partial", target_, std::random_device()());
    }
    // Tried now, so that a bad path costs no pricing, and made later, so that a kill leaves none.
    open();
    if (!draft_.empty()) close();
}

Sink::~Sink() { close(); }

void Sink::open() {
    if (!draft_.empty() && InputLog::has_read(target_))
        throw InputError(name_ + ": is an input, and would be overwritten");
    stream_ = draft_.empty() ? std::fopen(name_.c_str(), "w") : std::fopen(draft_.c_str(), "wx");
    if (!stream_)
        throw InputError(fmt::format("{}: cannot be written: {}", name_, std::strerror(errno)));
}

void Sink::close() {
    if (!stream_ || stream_ == stdout) return;
    std::fclose(std::exchange(stream_, nullptr));
    if (!draft_.empty()) std::remove(draft_.c_str());
}

void Sink::fail() const {
    throw MachineError(fmt::format("{}: writing failed: {}", name_, std::strerror(errno)));
}

void Sink::write(std::string_view text) {
    if (text_) return void(text_->append(text));
    if (!stream_) open();
    if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) fail();
}

void Sink::commit() {
    if (text_) return;
    if (!stream_) open();
    if (std::fflush(stream_) != 0) fail();
    if (draft_.empty()) return;
    std::error_code absent;
    const fs::file_status old = fs::status(target_, absent);
    if (!absent) fs::permissions(draft_, old.permissions(), absent);
    if (fsync(fileno(stream_)) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
    draft_.clear();
}

}  // namespace ulam::io
