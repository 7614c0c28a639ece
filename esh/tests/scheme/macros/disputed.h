#include <stdlib.h>

/* Only clang has this builtin. */
#if __has_builtin(__builtin_assume)
#define ASSUME(x) __builtin_assume(x)
#define STEP(x) ((x) + 100)
#define WORD int
#define PADDING(x) 0
#else
#define ASSUME(x) do { if (!(x)) __builtin_unreachable(); } while (0)
#define HELPER(x) (++(x))
#define STEP(x) HELPER(x)
#define WORD long
#define PADDING(x) __builtin_has_attribute(x, packed)
#endif

#define NEW(type, count) ({ ASSUME((count) > 0); (type *)calloc(count, sizeof(type)); })
#define NEXT(x) STEP(x)

#define LITERAL ((int){5})
#define BLOCK ({ 3; })
#define LAST (1, 2)
#define LAST_REAL (1, 2.5)
