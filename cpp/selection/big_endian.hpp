#pragma once

#include <Bytes.h>

namespace fourtop {

template <class T>
T from_big_endian(const char* bytes) {
  T value;
  frombuf(const_cast<char*&>(bytes), &value);
  return value;
}

}  // namespace fourtop
