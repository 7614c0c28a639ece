#pragma once
#define PRIVATE static
#define INLINE __attribute__((always_inline, unused)) inline static

PRIVATE int total = 5, *const where = &total;
int unowned;
static _Thread_local long per_thread;
static const struct kind { int total; } sentinel = { 1 };
static inline void add(int amount) { total += amount; }
static inline int next_unowned(void) { return ++unowned; }
INLINE int serial(void) { static int last; return ++last; }
static inline const char *own_name(void) { static int calls; return calls++ ? __func__ : "caf\xe9"; }

#define FENCED(value) ({ __asm__ volatile(""); value; })
#define TOTAL_PLUS(x) FENCED(*where + (x))
#define ADD_TO_BOTH(x) FENCED((add(x), per_thread += (x)))
#define SERIAL_TIMES(x) FENCED(serial() * (x))
#define UNOWNED_PLUS(x) FENCED(unowned + (x))
#define IS_SENTINEL(p) FENCED((p) == &sentinel)
