// MessagePack values as Fluentd's Ruby sees and prints them, which decides the stored bytes.
// The spelling is that of Ruby up to 3.3. Every value must have passed checked_value().
#pragma once

#include <string_view>

#include "core/bytes.h"

namespace gcsink {

// What unpacking and packing again leaves: a repeated key keeps its first place and its last
// value, an EventTime becomes its seconds, and everything has its shortest encoding.
void append_repacked(std::string_view value, Bytes& out);

// Object#to_s: a string as it is, nil as nothing, anything else as append_inspected().
void append_as_text(std::string_view value, Bytes& out);

// Object#inspect, such as {"a"=>[1, nil]}.
void append_inspected(std::string_view value, Bytes& out);

// Float#to_s: the shortest digits that read back, always with a fraction.
void append_real(double value, Bytes& out);

}  // namespace gcsink
