// Python's values become the nodes that JSON's do, so one reader serves both, for every product.

#include <fmt/format.h>

#include "api/commands/shared_options.hpp"
#include "api/python/bindings.hpp"
#include "io/books/arrow_book.hpp"
#include "io/books/json_book.hpp"

namespace ulam::python {
namespace {

using commands::HeldBook;
using io::Node;

class NodeMaker {
public:
    /// `simplify` turns a value of any other type into one of JSON's.
    explicit NodeMaker(nb::handle simplify) : simplify_(simplify) {}

    void fill(Node& node, nb::handle value, std::size_t line, int depth = 0) const {
        constexpr int deepest = 64;
        if (depth > deepest)
            throw InputError(io::located("book", line, "a value is nested too deeply"));
        node.kind = Node::Kind::text;
        node.line = line;
        node.text.clear();
        node.items.clear();
        PyObject* object = value.ptr();
        if (value.is_none()) return;
        if (PyUnicode_Check(object)) {
            node.text = io::trim(text_of(value));
        } else if (PyFloat_Check(object)) {
            set_number(node, PyFloat_AsDouble(object));
        } else if (PyLong_Check(object)) {
            node.kind = Node::Kind::literal;
            node.text = PyBool_Check(object) ? (object == Py_True ? "true" : "false")
                                             : text_of(nb::steal(PyNumber_ToBase(object, 10)));
        } else if (PyList_Check(object) || PyTuple_Check(object)) {
            node.kind = Node::Kind::list;
            for (const nb::handle item : value)
                fill(node.items.emplace_back(), item, line, depth + 1);
        } else if (PyDict_Check(object)) {
            node.kind = Node::Kind::object;
            for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
                node.items.emplace_back().key = io::trim(text_of(nb::str(key)));
                fill(node.items.back(), item, line, depth + 1);
            }
        } else {
            fill(node, simplify_(value), line, depth + 1);
        }
    }

    static std::string_view text_of(nb::handle text) {
        Py_ssize_t size = 0;
        const char* letters =
            text.is_valid() ? PyUnicode_AsUTF8AndSize(text.ptr(), &size) : nullptr;
        if (!letters) throw nb::python_error();
        return {letters, static_cast<std::size_t>(size)};
    }

private:
    static void set_number(Node& node, double number) {
        node.kind = Node::Kind::literal;
        node.text = fmt::to_string(number);
        if (node.text.find_first_of(".en") == std::string::npos) node.text += ".0";
    }

    nb::handle simplify_;
};

void add_dicts(const nb::list& trades, nb::handle simplify, io::BookBuilder& builder) {
    const NodeMaker maker(simplify);
    io::ColumnsByKeys columns;
    builder.reserve(trades.size());
    Node trade;
    for (std::size_t i = 0; i < trades.size(); ++i) {
        maker.fill(trade, trades[i], i + 1);
        io::add_json_trade(trade, columns, builder);
    }
}

HeldBook book_of_dicts(const nb::list& trades, const nb::object& simplify) {
    // A job copies and drops its book without the GIL, which Python's own references need.
    using Given = std::pair<nb::list, nb::object>;
    const std::shared_ptr<const Given> given(new Given(trades, simplify), [](const Given* held) {
        const nb::gil_scoped_acquire gil;
        delete held;
    });
    return {[given](io::BookBuilder& builder) {
        const nb::gil_scoped_acquire gil;
        add_dicts(given->first, given->second, builder);
    }};
}

/// Keeps the trades both before and after they meet their market, so that they can meet another.
struct BookRequest final : commands::Request {
    void declare(commands::Fields& fields) override { reading.declare(fields); }

    void run(commands::Call& call) override {
        reading.prepare(call);
        const auto given = call.front.books.find(reading.source.book);
        kept.is_from_a_file = given == call.front.books.end() || given->second.is_from_a_file;
        if (given != call.front.books.end())
            std::ranges::for_each(given->second.inputs,
                                  std::bind_front(&io::InputLog::list, &call.log));
        kept.trades = std::make_shared<const io::Trades>(reading.read_trades(call));
        inputs_of_trades = call.log.files().size();
        kept.book = std::make_shared<const io::Book>(
            io::with_market(*kept.trades, reading.source, call.sheets));
        call.sheets.require_all_read();
        call.warn(kept.book->warnings);
        kept.inputs = call.log.files();
    }

    commands::BookOptions reading;
    HeldBook kept;
    std::size_t inputs_of_trades = 0;
};

/// What a run of `book_command` has read.
HeldBook kept_book(const commands::Result& result, bool with_its_market) {
    const auto& request = dynamic_cast<const BookRequest&>(*result.request);
    HeldBook kept = request.kept;
    if (with_its_market) return kept;
    kept.book.reset();
    kept.inputs.resize(request.inputs_of_trades);
    return kept;
}

}  // namespace

commands::Command book_command() { return commands::Command::of<BookRequest>("book", "", ""); }

HeldBook book_of_stream(const nb::capsule& capsule, bool ends_with_labels) {
    auto* given =
        static_cast<arrow::Stream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
    if (!given) throw nb::python_error();
    if (!given->release) throw InputError("book: its Arrow stream has been read already");
    const auto stream = std::make_shared<arrow::Owned<arrow::Stream>>();
    std::swap<arrow::Stream>(*stream, *given);
    return {[stream, ends_with_labels](io::BookBuilder& builder) {
        io::read_arrow_book(*stream, ends_with_labels, builder);
    }};
}

void bind_books(nb::module_& module) {
    nb::class_<HeldBook>(module, "HeldBook").def("__len__", [](const HeldBook& held) {
        return held.book ? held.book->trades.size() + held.book->refused.size() : 0;
    });
    module.def("book_of_stream", book_of_stream);
    module.def("book_of_dicts", book_of_dicts);
    module.def("kept_book", kept_book);
}

}  // namespace ulam::python
