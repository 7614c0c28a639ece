#include "shapes.h"
#include <errno.h>
#include <string.h>

int verbosity = 1;
const int version = 3;
int table[3] = {10, 20, 30};

int read_verbosity(void) { return verbosity; }
uint8_t same_byte(uint8_t n) { return n; }
uint64_t same_unsigned(uint64_t n) { return n; }
int64_t same_signed(int64_t n) { return n; }
float same_float(float x) { return x; }
bool negate(bool truth) { return !truth; }
gboolean same_boolean(gboolean truth) { return truth; }
void *same_pointer(void *p) { return p; }
vec2 vec2_add(vec2 a, vec2 b) { return (vec2){a.x + b.x, a.y + b.y}; }
double vec2_x(const vec2 *v) { return v->x; }
int sum_to_zero(const int *numbers) { return *numbers ? *numbers + sum_to_zero(numbers + 1) : 0; }
int total_length(const char *const *texts) { return *texts ? strlen(*texts) + total_length(texts + 1) : 0; }
void scribble(char *text) { *text = '!'; }
void fill_pair(int pair[2], vec2 *v) { pair[0] = 1, pair[1] = 2, v->y = 3; }
int fail_with(int code) { errno = code; return -1; }

double sum_vectors(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double sum = 0;
  while (count--) sum += va_arg(arguments, vec2).y;
  va_end(arguments);
  return sum;
}

static int add(int a, int b) { return a + b; }
static int subtract(int a, int b) { return a - b; }
int (*chooser(char which))(int, int) { return which == '+' ? add : subtract; }
