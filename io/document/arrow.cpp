#include "io/document/arrow.hpp"

#include <array>
#include <cerrno>

namespace ulam::doc {
namespace {

/// What a schema or an array owns. Children may be moved out, so each owns its own.
template <class Part>
struct Family {
    Part& add_child() {
        pointers.push_back(&children.emplace_back());
        return children.back();
    }
    template <class Self>
    static void give(std::unique_ptr<Self> self, Part& part) {
        part.child_count = std::ssize(self->pointers);
        part.children = self->pointers.data();
        part.owned = self.release();
        part.release = [](Part* done) {
            delete static_cast<Self*>(done->owned);
            done->release = nullptr;
        };
    }

    std::deque<arrow::Owned<Part>> children;
    std::vector<Part*> pointers;
};

struct SchemaMemory : Family<arrow::Schema> {
    std::string name;
};

/// `Kind::blank` stands for the struct of all the `columns`.
void export_schema(const std::string& name, Kind kind, std::span<const Column> columns,
                   arrow::Schema& schema) {
    constexpr std::array formats = {"+s", "b", "l", "g", "tdD", "U", "+L", "U"};
    auto memory = std::make_unique<SchemaMemory>();
    memory->name = io::printable(name);
    if (kind == Kind::texts) export_schema("item", Kind::text, {}, memory->add_child());
    for (const Column& column : columns)
        export_schema(column.name, column.kind, {}, memory->add_child());
    schema = {formats[static_cast<std::size_t>(kind)], memory->name.c_str(), nullptr,
              arrow::nullable};
    SchemaMemory::give(std::move(memory), schema);
}

struct ArrayMemory : Family<arrow::Array> {
    template <class T>
    void append(T value) {
        values.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    std::vector<std::uint8_t> filled;
    /// Numbers, bits or offsets, and then the letters of texts.
    std::string values;
    std::string letters;
    std::array<const void*, 3> buffers = {};
};

void export_column(Kind kind, std::size_t rows, const std::function<Cell(std::size_t)>& cell_at,
                   arrow::Array& array) {
    auto memory = std::make_unique<ArrayMemory>();
    memory->filled.resize(rows / 8 + 1);
    memory->values.reserve(8 * rows + 64);
    if (kind == Kind::flag) memory->values.resize(rows / 8 + 1);
    if (kind >= Kind::text) memory->append(std::int64_t{0});
    array = {.length = static_cast<std::int64_t>(rows)};
    Texts items;
    for (std::size_t row = 0; row < rows; ++row) {
        const Cell cell = cell_at(row);
        const bool is_filled = cell.index() != 0;
        const auto bit = static_cast<std::uint8_t>(1U << row % 8);
        if (is_filled) memory->filled[row / 8] |= bit;
        array.null_count += is_filled ? 0 : 1;
        if (kind == Kind::flag) {
            if (is_filled && std::get<bool>(cell))
                memory->values[row / 8] = static_cast<char>(memory->values[row / 8] | bit);
        } else if (kind == Kind::count) {
            memory->append(is_filled ? std::get<std::int64_t>(cell) : 0);
        } else if (kind == Kind::number) {
            memory->append(is_filled ? std::get<double>(cell) : 0);
        } else if (kind == Kind::date) {
            memory->append(static_cast<std::int32_t>(
                is_filled ? std::get<Date>(cell).time_since_epoch().count() : 0));
        } else if (kind == Kind::texts) {
            if (is_filled) std::ranges::copy(std::get<Texts>(cell), std::back_inserter(items));
            memory->append(static_cast<std::int64_t>(items.size()));
        } else {
            memory->append(static_cast<std::int64_t>((memory->letters += text_of(cell)).size()));
        }
    }
    if (kind == Kind::texts)
        export_column(
            Kind::text, items.size(), [&](std::size_t i) { return Cell(items[i]); },
            memory->add_child());
    memory->buffers = {memory->filled.data(), memory->values.data(), memory->letters.data()};
    array.buffers = memory->buffers.data();
    array.buffer_count = kind == Kind::text || kind == Kind::json ? 3 : 2;
    ArrayMemory::give(std::move(memory), array);
}

struct StreamMemory {
    /// Only their names and kinds are left.
    std::vector<Column> columns;
    arrow::Owned<arrow::Array> batch;
};

}  // namespace

void export_table(const Document& document, const Table& table, arrow::Stream& stream) {
    auto memory = std::make_unique<StreamMemory>();
    auto batch = std::make_unique<ArrayMemory>();
    for (const Column& column : document.typed_columns(table)) {
        export_column(column.kind, table.rows, column.cell, batch->add_child());
        memory->columns.push_back({column.name, column.kind, nullptr});
    }
    memory->batch.length = static_cast<std::int64_t>(table.rows);
    memory->batch.buffer_count = 1;
    memory->batch.buffers = batch->buffers.data();
    ArrayMemory::give(std::move(batch), memory->batch);

    stream.get_schema = [](arrow::Stream* self, arrow::Schema* schema) {
        try {
            export_schema("", Kind::blank, static_cast<StreamMemory*>(self->owned)->columns,
                          *schema);
            return 0;
        } catch (const std::bad_alloc&) {
            return ENOMEM;
        }
    };
    stream.get_next = [](arrow::Stream* self, arrow::Array* array) {
        *array = std::exchange<arrow::Array>(static_cast<StreamMemory*>(self->owned)->batch, {});
        return 0;
    };
    stream.get_last_error = [](arrow::Stream*) -> const char* { return nullptr; };
    stream.release = [](arrow::Stream* self) {
        delete static_cast<StreamMemory*>(self->owned);
        self->release = nullptr;
    };
    stream.owned = memory.release();
}

}  // namespace ulam::doc
