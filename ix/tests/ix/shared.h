#include <stdbool.h>
#include <stdint.h>

#define NAME "caf\xe9 \"" "au lait"
#define ALL_BITS (~0UL)
#define HALF 0.5f
#define NOTHING ((void *)-1)
#define type (-3)

enum color { RED, GREEN = 5 };
#define GREEN GREEN
typedef struct { double x, y; unsigned visible : 1; union { int id; float weight; }; } point;
struct precise { long double value; };
struct __attribute__((packed, aligned(16))) tight { char first; int second; };
typedef struct __attribute__((packed)) { char first; struct tight second; } tighter;

extern int moves;
extern __thread int private_moves;

point moved(point from, double by) __asm__("moved_v2");
struct precise halved(struct precise whole);
int (*chooser(char which))(int, int);
