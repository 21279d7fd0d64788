#include "io/text/text.hpp"

#include <fmt/format.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "io/files/workbook.hpp"
#include "io/text/encoding.hpp"
#include "io/text/input_log.hpp"
#include "models/base/errors.hpp"
#include "models/base/limits.hpp"

namespace ulam::io {
namespace {

void unify_line_ends(std::string& text) {
    std::size_t kept = text.find('\r');
    if (kept == std::string::npos) return;
    for (std::size_t at = kept; at < text.size(); ++at) {
        if (text[at] == '\r' && text[at + 1] == '\n') continue;
        text[kept++] = text[at] == '\r' ? '\n' : text[at];
    }
    text.resize(kept);
}

std::string read_bytes(const std::string& path, const std::string& name) {
    if (const std::string* held = InputLog::read_held(path)) return *held;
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
        if (size < limits::file_bytes) return;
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
    if (bytes.starts_with("PAR1") && bytes.ends_with("PAR1")) {
        throw InputError(located(file.name, 1,
                                 "is Parquet, which the `ulam` of the Python package reads from a "
                                 "name that ends in .parquet"));
    }
    file.text = decode(std::move(bytes));
    // The end-of-file mark of `copy` on Windows.
    if (file.text.ends_with('\x1A')) file.text.pop_back();
    unify_line_ends(file.text);
    if (const std::size_t zero = file.text.find('\0'); zero != std::string::npos) {
        const auto line = 1 + std::count(file.text.data(), file.text.data() + zero, '\n');
        throw InputError(located(file.name, line,
                                 "is not text: it holds a zero byte. If it is UTF-16, save it with "
                                 "a byte-order mark, or as UTF-8"));
    }
    if (trim(file.text).empty()) throw InputError(located(file.name, 1, "the file is empty"));
    return files;
}

std::string_view trim(std::string_view text) {
    const auto is_visible_ascii = [](char letter) { return letter > ' ' && letter <= '~'; };
    if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) {
        return text;
    }
    constexpr std::array<std::string_view, 7> spaces{" ",      "\t",     "\n",    "\u00A0",
                                                     "\u202F", "\u200B", "\uFEFF"};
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
    while (length > 0 && length < text.size() && U8_IS_TRAIL(text[length])) --length;
    std::string shown(text.substr(0, length));
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
    return fmt::format("'{}{}'", shown, length < text.size() ? "…" : "");
}

std::string located(std::string_view file, std::size_t line, std::string_view what) {
    return fmt::format("{}:{}: {}", file, line, what);
}

}  // namespace ulam::io
