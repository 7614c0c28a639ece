#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct box { int left, right; unsigned mark : 3; };
struct shape { const char *name; struct box corners[2]; union { long id; double weight; }; char tag[4]; };

extern int depth;
extern struct box boxes[3];
int halve(int number, int *rest);
int apply(int (*function)(int), int argument);
int never_defined(void);

#define WIDE L"wide é"
#define BIG ((__int128)1 << 100)
#define ALL_128 (~(unsigned __int128)0)
#define DEPTH_ADDRESS (&depth)
#define LAST_BOX (boxes[2])
#define LAST_RIGHT (boxes[2].right)
#define DEEPER (depth + 1)
#define UNIT ((struct box){ .right = 1 })
#define TURN (2.0i)
#define first_corner corners[0]
#define initial name[0]

#define BOX_INITIALIZER { 1, 2, 9 }
#define SHAPE_INITIALIZER { "kite", 1, 2, 3, { .right = 5 }, .weight = 2.5, "ab" }
#define SQUARE_INITIALIZER(side) { .right = (side) }
#define PRIMES { 2, 3, [4] = 11 }

#define WIDTH(box) ((box)->right - (box)->left)
#define BREADTH WIDTH
#define LARGER(a, b) ({ __typeof__(a) x = (a); __typeof__(b) y = (b); x > y ? x : y; })
#define SQUARE(x) ((x) * (x))
#define RATIO(a, b) ((a) / (b))
#define OR_ELSE(pointer) ((pointer) ? (pointer)->left : -1)
#define KIND(x) _Generic((x), int: "int", double: "double", char *: "text", default: "other")
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(type, count) ((type *)calloc(count, sizeof(type)))
#define SIZE(type) sizeof(type)
#define AS(type, x) ((type)(x))
#define FIELD(box, name) ((box)->name)
#define HALVE(number, rest) halve((number), (rest))
#define TWICE(function, x) apply(function, apply(function, x))
#define SAY(format, ...) printf("[" format "]\n", ##__VA_ARGS__)
#define UNDEFINED() never_defined()
#define POSITION(text, letter) (strchr(text, letter) - (text))
#define SWAPPED(x) __builtin_bswap32(x)

#define SWAP(a, b) do { __typeof__(a) kept = (a); (a) = (b); (b) = kept; } while (0)
#define MARK(box) ((box)->mark += 7)
#define SUM_ODD(total, limit) for (int i = 0;; i++) { if (i > (limit)) break; if (!(i & 1)) continue; (total) += i; }
#define RESET do { depth = 0; } while (0)
#define BAIL(code) do { if (code) return; } while (0)

#define FETCH_ADD(pointer, amount) __atomic_fetch_add(pointer, amount, __ATOMIC_SEQ_CST)
#define FENCE() __asm__ volatile("" ::: "memory")
#define THIRD(a, b, c, ...) c
#define HOW_MANY(...) THIRD(__VA_ARGS__, 2, 1, 0)

static int count;
static const struct box origin = { 4, 5 };
static inline int next_count(void) { return ++count; }
static inline struct box grown(struct box box) { box.right += depth; return box; }
static inline int broken(void) { return never_defined(); }
inline int plain_inline(int x) { return x + 1; }
extern inline __attribute__((gnu_inline)) int gnu_inline(int x) { return x + 2; }
