#include "exotic.h"
#include <stdint.h>

quad same_quad(quad q) { return q; }
float first_lane(struct lanes lanes) { return lanes.all[0]; }
// The compiler remarks on the real signature, and no call gets this far.
void unreached(void) __asm__("first_wide_lane");
void unreached(void) {}
int lane_count(struct two_lanes lanes) { return lanes.count; }
void with_quad(void (*f)(quad)) { f((quad){0}); }
int after_nothing(struct nothing nothing, int n) { return n; }
int last_of_key(unsigned char (*key)[4]) { return (*key)[3]; }
int last_of_block(const unsigned char block[40], const char label[40]) { return block[39]; }
int utf16_length(const char16_t *text) { return *text ? 1 + utf16_length(text + 1) : 0; }

long misalignment(char before, struct page page) {
  volatile uintptr_t address = (uintptr_t)&page;
  return address % _Alignof(struct page) + page.first;
}

void log_to(void (*hook)(const char *, va_list), const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  hook(format, arguments);
  va_end(arguments);
}
