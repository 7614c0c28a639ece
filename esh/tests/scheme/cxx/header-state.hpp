#pragma once
#include <cstdio>
#include <string>

inline int twice(int n) { return n; }
#define twice(n) (2 * twice(n))

static int level = twice(1);
namespace {
struct Log {
  std::string text = R"(
#define level twice
)";
  Log() { std::puts("constructed"); }
  ~Log() { std::puts("destroyed"); }
} journal;
}
int total;
static inline int ticket() { static int n; return ++n; }

inline void raise_all() { level++; total++; journal.text += "!"; ticket(); }
template <class T> T sum(T more) { return more + level + total + ticket(); }
namespace detail {
inline std::string text() { return journal.text; }
}
