#pragma once

#include <cstdint>

/// The layouts of Arrow's C data and stream interfaces, which need no library:
/// https://arrow.apache.org/docs/format/CDataInterface.html and CStreamInterface.html.
/// Each is released by its own `release`, which then becomes null.
namespace ulam::arrow {

inline constexpr std::int64_t nullable = 2;

struct Schema {
    const char* format = nullptr;
    const char* name = nullptr;
    const char* metadata = nullptr;
    std::int64_t flags = 0;
    std::int64_t child_count = 0;
    Schema** children = nullptr;
    Schema* dictionary = nullptr;
    void (*release)(Schema*) = nullptr;
    void* owned = nullptr;
};

struct Array {
    std::int64_t length = 0;
    std::int64_t null_count = 0;
    std::int64_t offset = 0;
    std::int64_t buffer_count = 0;
    std::int64_t child_count = 0;
    const void** buffers = nullptr;
    Array** children = nullptr;
    Array* dictionary = nullptr;
    void (*release)(Array*) = nullptr;
    void* owned = nullptr;
};

/// The functions return 0 or an `errno`. At the end, `get_next` gives an array with no `release`.
struct Stream {
    int (*get_schema)(Stream*, Schema*) = nullptr;
    int (*get_next)(Stream*, Array*) = nullptr;
    const char* (*get_last_error)(Stream*) = nullptr;
    void (*release)(Stream*) = nullptr;
    void* owned = nullptr;
};

/// One of those three, released with its scope unless it was passed on.
template <class Part>
struct Owned : Part {
    Owned() = default;
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() {
        if (this->release) this->release(this);
    }
};

}  // namespace ulam::arrow
