#pragma once

#include "io/page/page.hpp"
#include "io/risk/risk_report.hpp"

namespace ulam::io {

page::Page risk_page(const RiskReport& report);

}  // namespace ulam::io
