#include "io/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "io/input_log.hpp"
#include "io/workbook.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"

namespace ulam::io {
namespace {

constexpr char32_t replacement = 0xFFFD;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

unsigned byte_at(std::string_view text, std::size_t position) {
    return position < text.size() ? static_cast<unsigned char>(text[position]) : 0;
}

bool is_continuation(unsigned byte) { return (byte & 0xC0) == 0x80; }

void append_utf8(std::string& text, char32_t code) {
    constexpr std::array<unsigned, 4> leads{0x00, 0xC0, 0xE0, 0xF0};
    const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += static_cast<char>(leads[tail] | code >> 6 * tail);
    for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

/// Of the UTF-8 character at `position`; 0 if it is not valid.
std::size_t character_length(std::string_view text, std::size_t position) {
    const unsigned lead = byte_at(text, position);
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return 0;
    const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    char32_t code = lead & (0x7FU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        const unsigned next = byte_at(text, position + i);
        if (!is_continuation(next)) return 0;
        code = code << 6 | (next & 0x3F);
    }
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

char32_t from_windows_1252(unsigned byte) {
    constexpr std::u32string_view from_0x80 =
        U"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
    static_assert(from_0x80.size() == 0x20);
    return byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto unit = [&](std::size_t at) -> char32_t {
        return byte_at(bytes, at + !big_endian) << 8 | byte_at(bytes, at + big_endian);
    };
    std::string text;
    text.reserve(bytes.size() / 2);
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t code = unit(at);
        if ((code & 0xFC00) == 0xD800 && (unit(at + 2) & 0xFC00) == 0xDC00) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
        } else if ((code & 0xF800) == 0xD800) {
            code = replacement;
        }
        append_utf8(text, code);
    }
    return text;
}

void unify_line_ends(std::string& text) {
    std::size_t kept = text.find('\r');
    if (kept == std::string::npos) return;
    for (std::size_t at = kept; at < text.size(); ++at) {
        if (text[at] == '\r' && text[at + 1] == '\n') continue;
        text[kept++] = text[at] == '\r' ? '\n' : text[at];
    }
    text.resize(kept);
}

std::string decode(std::string bytes) {
    // With no mark, UTF-16 shows in the zero half of each ASCII character.
    const auto starts_with_zeros = [&](std::size_t half) {
        return bytes.size() >= 4 && bytes[half] == 0 && bytes[half + 2] == 0;
    };
    const bool big_endian = bytes.starts_with("\xFE\xFF") || starts_with_zeros(0);
    const bool little_endian = bytes.starts_with("\xFF\xFE") || starts_with_zeros(1);
    std::string text =
        big_endian || little_endian ? from_utf16(bytes, big_endian) : valid_utf8(std::move(bytes));
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of `copy` on Windows.
    unify_line_ends(text);
    return text;
}

std::string read_bytes(const std::string& path, const std::string& name) {
    const auto failure = [&] {
        return InputError(
            fmt::format("{}: cannot be read: {}", name, std::generic_category().message(errno)));
    };
    const auto close = [](std::FILE* file) {
        if (file != stdin) std::fclose(file);
    };
    const std::unique_ptr<std::FILE, decltype(close)> file(
        path == "-" ? stdin : std::fopen(path.c_str(), "rb"), close);
    if (!file) throw failure();

    const auto require_room = [&](std::size_t size) {
        if (size <= limits::file_bytes) return;
        throw InputError(located(
            name, 1, fmt::format("is beyond the limit of {} GiB", limits::file_bytes >> 30)));
    };
    std::string bytes;
    std::error_code has_no_size;
    if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
        require_room(size);
        bytes.reserve(size);
    }
    std::array<char, 1 << 16> block{};
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
        require_room(bytes.size() + count);
        bytes.append(block.data(), count);
        // Nothing that is read begins so, and /dev/zero has no end.
        if (bytes.starts_with(std::string_view("\0\0\0\0", 4))) break;
    }
    if (std::ferror(file.get())) throw failure();
    InputLog::note(name, fileno(file.get()), bytes);
    return bytes;
}

}  // namespace

TextFile read_text(const std::string& path) { return std::move(read_sheets(path).front()); }

std::vector<TextFile> read_sheets(const std::string& path) {
    std::vector<TextFile> files(1);
    TextFile& file = files.front();
    file.name = path == "-" ? "<stdin>" : valid_utf8(path);
    std::string bytes = read_bytes(path, file.name);
    if (bytes.starts_with("PK\x03\x04")) return read_workbook(file.name, bytes);
    if (bytes.starts_with("\xD0\xCF\x11\xE0"))
        throw InputError(
            located(file.name, 1, "is an .xls or a locked workbook: save it as .xlsx or CSV"));
    file.text = decode(std::move(bytes));
    if (const std::size_t zero = file.text.find('\0'); zero != std::string::npos) {
        const auto line = 1 + std::count(file.text.data(), file.text.data() + zero, '\n');
        throw InputError(located(file.name, line, "is not text: it holds a zero byte"));
    }
    if (trim(file.text).empty()) throw InputError(located(file.name, 1, "the file is empty"));
    return files;
}

std::string valid_utf8(std::string bytes) {
    // Most files are ASCII, and this loop is vectorised.
    unsigned char bits = 0;
    for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
    if (bits < 0x80) return bytes;

    std::string repaired;
    std::size_t copied = 0;
    for (std::size_t at = 0; at < bytes.size();) {
        if (const std::size_t length = character_length(bytes, at)) {
            at += length;
            continue;
        }
        repaired.append(bytes, copied, at - copied);
        append_utf8(repaired, from_windows_1252(byte_at(bytes, at)));
        copied = ++at;
    }
    if (copied == 0) return bytes;
    return repaired.append(bytes, copied);
}

std::string_view trim(std::string_view text) {
    const auto is_visible_ascii = [](char letter) { return letter > ' ' && letter <= '~'; };
    if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) {
        return text;
    }
    constexpr std::array<std::string_view, 7> spaces{" ",      "\t",     "\n",           "\u00A0",
                                                     "\u202F", "\u200B", byte_order_mark};
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view space : spaces) {
            while (text.starts_with(space)) text.remove_prefix(space.size());
            while (text.ends_with(space)) text.remove_suffix(space.size());
        }
    }
    return text;
}

std::string in_quotes(std::string_view text) {
    std::size_t length = std::min<std::size_t>(text.size(), 60);
    while (length > 0 && is_continuation(byte_at(text, length))) --length;
    std::string shown(text.substr(0, length));
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
    return fmt::format("'{}{}'", shown, length < text.size() ? "…" : "");
}

std::string located(std::string_view file, std::size_t line, std::string_view what) {
    return fmt::format("{}:{}: {}", file, line, what);
}

}  // namespace ulam::io
