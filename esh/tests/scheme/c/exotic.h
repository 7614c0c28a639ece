#include <complex.h>
#include <stdarg.h>
#include <uchar.h>

typedef float quad __attribute__((vector_size(16)));
typedef float octet __attribute__((vector_size(32)));
struct lanes { quad all; };
struct wide_lanes { octet all; };
struct two_lanes { quad low, high; int count; };
struct __attribute__((aligned(256))) page { long first; };
struct nothing {};
struct message { long kind, length; char text[]; };
struct signal { float complex gain; long double complex exact; };
struct shape { int kind; union { struct { short width, height; }; float radius; }; int color; };

quad same_quad(quad q);
float first_lane(struct lanes lanes);
float first_wide_lane(struct wide_lanes lanes);
int lane_count(struct two_lanes lanes);
void with_quad(void (*f)(quad));
long misalignment(char before, struct page page);
int after_nothing(struct nothing nothing, int n);
int last_of_key(unsigned char (*key)[4]);
int last_of_block(const unsigned char block[40], const char label[40]);
int utf16_length(const char16_t *text);
void log_to(void (*hook)(const char *format, va_list arguments), const char *format, ...);
