#pragma once

#include <rapidjson/document.h>

#include <set>
#include <string>
#include <vector>

namespace ulam::live {

/// The JSON object that a request brings. Every reading throws `FieldError`.
class Question {
public:
    /// Throws `InputError`.
    explicit Question(const std::string& json);

    /// A field that is left out is 0.
    double number(const char* field, double least, double most);
    int whole(const char* field, int least, int most);
    [[nodiscard]] bool has(const char* field) const { return object_.HasMember(field); }
    /// A field that is left out is empty.
    std::string text(const char* field);
    std::vector<std::string> texts(const char* field);

    /// A misspelt field would otherwise pass for one that was left out.
    void require_all_read() const;

private:
    const rapidjson::Value* find(const char* field);

    rapidjson::Document object_;
    std::set<std::string> read_;
};

}  // namespace ulam::live
