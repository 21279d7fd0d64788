#include "tools/live/question.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>

#include <cmath>

#include "io/text/text.hpp"
#include "models/base/errors.hpp"

namespace ulam::live {
namespace {

std::string text_in(const rapidjson::Value& value, const char* field) {
    require(value.IsString(), field, "must be text");
    return {value.GetString(), value.GetStringLength()};
}

}  // namespace

Question::Question(const std::string& json) {
    using namespace rapidjson;
    object_.Parse<kParseIterativeFlag | kParseValidateEncodingFlag | kParseFullPrecisionFlag>(
        json.data(), json.size());
    if (object_.HasParseError()) {
        throw InputError(fmt::format("the request is not JSON, at byte {}: {}",
                                     object_.GetErrorOffset(),
                                     GetParseError_En(object_.GetParseError())));
    }
    if (!object_.IsObject()) throw InputError("the request must be a JSON object");
}

const rapidjson::Value* Question::find(const char* field) {
    read_.insert(field);
    const auto member = object_.FindMember(field);
    return member == object_.MemberEnd() ? nullptr : &member->value;
}

double Question::number(const char* field, double least, double most) {
    const rapidjson::Value* value = find(field);
    require(!value || value->IsNumber(), field, "must be a number");
    const double number = value ? value->GetDouble() : 0;
    require_between(number, least, most, field);
    return number;
}

int Question::whole(const char* field, int least, int most) {
    const double value = number(field, least, most);
    require(value == std::floor(value), field, "must be a whole number");
    return static_cast<int>(value);
}

std::string Question::text(const char* field) {
    const rapidjson::Value* value = find(field);
    return value ? text_in(*value, field) : std::string();
}

std::vector<std::string> Question::texts(const char* field) {
    const rapidjson::Value* value = find(field);
    if (!value) return {};
    require(value->IsArray(), field, "must be a list");
    std::vector<std::string> items;
    for (const rapidjson::Value& item : value->GetArray()) items.push_back(text_in(item, field));
    return items;
}

void Question::require_all_read() const {
    std::set<std::string> seen;
    for (const auto& member : object_.GetObject()) {
        const std::string name = text_in(member.name, "a name");
        require(read_.contains(name), io::in_quotes(name), "is not a field of this request");
        require(seen.insert(name).second, name, "is given twice");
    }
}

}  // namespace ulam::live
