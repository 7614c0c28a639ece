#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#define LIMIT (~0U)
#define RATIO 0.25
#define GREETING "hel" "lo"
#define NOTHING ((void *)-1)
#define TWICE(x) (2 * (x))

enum color { RED, GREEN = 5, BLUE };
typedef int gboolean;
typedef struct { double x, y; } vec2;
struct flags { uint8_t a : 3; uint32_t b : 20; int64_t c : 40; bool d : 1; };
struct tagged { int type; union { int whole; struct { short low, high; }; }; };
struct node { struct node *next; vec2 at; char name[4]; const int id; int (*hook)(int); };
struct packet { int length; char data[1]; };
struct __attribute__((aligned(64))) line { char first; };
struct hidden;

extern int verbosity;
extern const int version;
extern int table[3];

int read_verbosity(void);
uint8_t same_byte(uint8_t n);
uint64_t same_unsigned(uint64_t n);
int64_t same_signed(int64_t n);
float same_float(float x);
bool negate(bool truth);
gboolean same_boolean(gboolean truth);
void *same_pointer(void *p);
vec2 vec2_add(vec2 a, vec2 b);
double vec2_x(const vec2 *v) __attribute__((nonnull));
int sum_to_zero(const int *numbers);
int total_length(const char *const *texts);
void scribble(char *text);
void fill_pair(int pair[2], vec2 *v);
double sum_vectors(int count, ...);
int (*chooser(char which))(int, int);
int fail_with(int code);
int never_defined(void);
