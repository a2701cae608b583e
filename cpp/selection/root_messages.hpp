#pragma once

#include <string>
#include <vector>

namespace fourtop {

/// Holds back what ROOT prints from this thread while it lives.
///
/// If an exception ends the scope, its message replaces ROOT's. Otherwise they are printed then.
class HeldRootMessages {
 public:
  HeldRootMessages();
  ~HeldRootMessages();
  HeldRootMessages(const HeldRootMessages&) = delete;
  HeldRootMessages& operator=(const HeldRootMessages&) = delete;

  /// The first error that ROOT gave, or an empty string.
  std::string first_error() const;

  void forget() { held_.clear(); }

 private:
  struct Message {
    int level;
    std::string location, text;
  };

  static void handle(int level, bool abort, const char* location, const char* text);

  std::vector<Message> held_;
  HeldRootMessages* outer_;
  int exceptions_at_start_;
};

}  // namespace fourtop
