#pragma once

#include <map>
#include <string_view>

namespace ulam::live {

/// The text of the page's files, by name. Empty in a build that found no chart library.
const std::map<std::string_view, std::string_view>& page_files();

}  // namespace ulam::live
