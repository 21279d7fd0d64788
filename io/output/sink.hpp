#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace ulam::io {

/// Where results go. A file appears whole, at `commit`, or not at all. A device, a pipe or a file
/// that is named by its descriptor, as in /dev/stdout, is added to instead.
class Sink {
public:
    /// An empty `path`, or "-", is standard output. Throws `InputError` if it cannot be made.
    explicit Sink(const std::string& path);
    /// Appends to `text`.
    explicit Sink(std::string* text) : text_(text) {}
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    ~Sink();

    /// These throw `MachineError` on a full disk or a closed pipe.
    void write(std::string_view text);
    void commit();

private:
    void open();
    void close();
    [[noreturn]] void fail() const;

    std::string name_;
    /// The file that the draft replaces. Empty where results are written straight to `name_`.
    std::string target_;
    std::string draft_;
    std::FILE* stream_ = nullptr;
    std::string* text_ = nullptr;
};

}  // namespace ulam::io
