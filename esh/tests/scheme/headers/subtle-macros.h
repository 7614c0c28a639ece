/* Macros whose meaning is easily lost between their text and a tree. */

#define CAT(a, b) a##b
#define NEG(x) -x
#define MINUS_ONE -1
#define NEGATE_TWICE(x) ({ int y = (x); int z = -NEG(y); z + CAT(1, 0); })
#define SUCCESSOR(x) (x-MINUS_ONE+CAT(1, 0))
#define STEP_AND_NEGATE(x) ({ int y = (x); y--; -NEG(y); })
#define PASTED_STEP(x) ({ int y = (x); CAT(-, -)y; })
#define DECREMENT(x) --x
#define ONE_LESS(x) ({ int y = (x), z = 9; z-DECREMENT(y); })
#define BASE 0x1E
#define REGISTER(x) (BASE+x)

#define OPTIONAL(x, ...) (x __VA_OPT__(+ 100))
#define SECOND(a, b, ...) b
#define DEFAULTED(x, ...) SECOND(x, ##__VA_ARGS__, 42)

static inline void spoil(int **place) { **place = 9; }
#define CLEANED(x) ({ int y = (x); { int *p __attribute__((cleanup(spoil))) = &y; } y; })
#define ALIGNED(x) ({ char y __attribute__((__unused__, aligned(64))) = (x); __alignof__(y); })
#define NARROWED(x) ({ typedef int byte __attribute__((mode(QI))); (byte)(x); })
#define VECTOR_SIZE(x) ({ int y __attribute__((vector_size(16))) = {x}; sizeof y; })
#define UNUSED(type) ({ type y __attribute__((__unused__)) = 0; sizeof y; })

#define IS_SIGNED(t) ((t)-1 < 0)
#define IS_UNSIGNED(t) (((t)-1) > 0)
#define BEFORE_LESS(op) (0 op 1 < 2)
#define AFTER_EQUAL(op) (2 == 2 op 1)
#define BEFORE_EQUAL(op) (1 op 2 == 1)
#define IS_ALL_ONES(x) ({ int r = 0; switch ((int)(x)) { case 4294967295: r = 1; } r; })
#define IS_257(x) ({ int r = 0; switch ((char)(x)) { case 257: r = 1; } r; })
