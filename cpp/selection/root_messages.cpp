#include "selection/root_messages.hpp"

#include <TError.h>

#include <exception>
#include <mutex>

namespace fourtop {
namespace {

std::mutex handler_mutex;
int n_holders = 0;
ErrorHandlerFunc_t usual_handler = nullptr;
thread_local HeldRootMessages* holder = nullptr;

}  // namespace

HeldRootMessages::HeldRootMessages()
    : outer_(holder), exceptions_at_start_(std::uncaught_exceptions()) {
  holder = this;
  const std::lock_guard lock(handler_mutex);
  if (n_holders++ == 0) usual_handler = SetErrorHandler(handle);
}

HeldRootMessages::~HeldRootMessages() {
  holder = outer_;
  if (std::uncaught_exceptions() == exceptions_at_start_) {
    for (const Message& m : held_) handle(m.level, false, m.location.c_str(), m.text.c_str());
  }
  const std::lock_guard lock(handler_mutex);
  if (--n_holders == 0) SetErrorHandler(usual_handler);
}

std::string HeldRootMessages::first_error() const {
  for (const Message& message : held_) {
    if (message.level >= kError) return message.text;
  }
  return {};
}

void HeldRootMessages::handle(int level, bool abort, const char* location, const char* text) {
  if (!holder || abort) return usual_handler(level, abort, location, text);
  holder->held_.push_back({level, location ? location : "", text});
}

}  // namespace fourtop
