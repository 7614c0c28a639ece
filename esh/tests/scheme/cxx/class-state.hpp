#pragma once
static int hits;
namespace {
int hidden;
}
template <class T> T bump(T step) { return hidden += step; }
struct Dial {
  int turn() { return 100 * ++hits + bump(1); }
};
static inline int seen() { return 100 * hits + hidden; }
inline int turned(Dial &dial) { return dial.turn(); }
