#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "models/base/provenance.hpp"

namespace ulam::io {

/// In hexadecimal.
std::string sha256(std::string_view bytes);

/// While it lives, it lists the files that its thread reads, such as the scripts that a book names,
/// and holds those that exist only in memory.
class InputLog {
public:
    InputLog();
    InputLog(const InputLog&) = delete;
    InputLog& operator=(const InputLog&) = delete;
    ~InputLog();

    [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

    /// Reading `name` then gives these bytes. They are listed with `sha256`, or else with their
    /// own.
    void hold(const std::string& name, std::string bytes, std::string sha256 = {});
    [[nodiscard]] bool holds(const std::string& name) const { return held_.contains(name); }
    /// Lists a file that was read some other way, or earlier.
    void list(InputFile file) { files_.push_back(std::move(file)); }

    /// These reach the thread's latest log, if it has one.
    static void note(const std::string& name, int descriptor, std::string_view bytes);
    /// Null unless it is held. It counts as read.
    static const std::string* read_held(const std::string& name);
    /// By any name, or as standard input.
    static bool has_read(const std::string& path);

private:
    std::vector<InputFile> files_;
    std::set<std::pair<std::uint64_t, std::uint64_t>> inodes_;
    /// Bytes and their hash, by name.
    std::map<std::string, std::pair<std::string, std::string>> held_;
    InputLog* outer_;
};

}  // namespace ulam::io
