#include "io/text/input_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "models/base/errors.hpp"

namespace ulam::io {
namespace {

thread_local InputLog* latest_log = nullptr;

}  // namespace

std::string sha256(std::string_view bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    if (!SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()))
        throw MachineError("OpenSSL cannot work out a SHA-256");
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

InputLog::InputLog() : outer_(std::exchange(latest_log, this)) {}

InputLog::~InputLog() { latest_log = outer_; }

void InputLog::note(const std::string& name, int descriptor, std::string_view bytes) {
    if (!latest_log) return;
    struct stat status {};
    if (fstat(descriptor, &status) == 0) latest_log->inodes_.emplace(status.st_dev, status.st_ino);
    latest_log->files_.push_back({name, sha256(bytes)});
}

void InputLog::hold(const std::string& name, std::string bytes, std::string sha256) {
    if (sha256.empty()) sha256 = io::sha256(bytes);
    held_[name] = {std::move(bytes), std::move(sha256)};
}

const std::string* InputLog::read_held(const std::string& name) {
    if (!latest_log || !latest_log->holds(name)) return nullptr;
    const auto& [bytes, hash] = latest_log->held_.at(name);
    latest_log->list({name, hash});
    return &bytes;
}

bool InputLog::has_read(const std::string& path) {
    struct stat status {};
    return latest_log && stat(path.c_str(), &status) == 0 &&
           latest_log->inodes_.contains({status.st_dev, status.st_ino});
}

}  // namespace ulam::io
