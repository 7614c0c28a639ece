/* Layouts and constants that are easy to get wrong. */

struct bits { unsigned char a : 3; unsigned b : 20; long c : 40; int : 0; short d : 9; int : 3; _Bool e : 1; };
struct __attribute__((packed)) packed { char a; long b; unsigned c : 5; long double d; };
struct __attribute__((aligned(64))) aligned { char a; };
struct nested { int tag; union { int whole; struct { short low, high : 7; }; }; struct aligned inner[2]; };
struct flexible { char count; double items[]; };
struct exotic { char a; __int128 b; char c; float _Complex d; long double _Complex e; _Atomic long f; };
struct ring;
struct holder { struct ring *first; };
struct ring { struct holder held; struct { struct ring *next; } link; };
struct empty {};
union mixed { char bytes[9]; long word : 33; };
typedef int wide_int __attribute__((aligned(16)));
typedef int byte_int __attribute__((mode(QI)));
typedef float four_floats __attribute__((vector_size(16)));
typedef struct { char a; wide_int b; byte_int c; four_floats d; } attributed;
#pragma pack(push, 2)
struct pragma_packed { char a; long b; };
#pragma pack(pop)

enum negative { BELOW = -5, ABOVE = 5 };
enum wide { HUGE = 0xffffffffffffffffUL };
enum top_bit { TOP = 0x80000000 };
enum __attribute__((packed)) narrow { TINY = 200 };

#define ALL_BITS (~0U)
#define LOWEST (-9223372036854775807L - 1)
#define NEGATIVE_CHAR '\xff'
#define WRAPPED ((unsigned char)300)
#define SIZE sizeof(struct nested)
#define NOTHING ((void *)-1)
