// Short ways to write test input.
#pragma once

#include <string>
#include <string_view>

#include "config/section.h"

namespace gcsink::test {

// The MessagePack of a JSON text, from an encoder that is not ours.
std::string packed(std::string_view json);

// The section <name> around `content`, as parsed from "test.conf".
config::Section section(std::string_view name, std::string_view content);

}  // namespace gcsink::test
