/* Prints each claim of claims.c that the compiler disagrees with. */

#undef main

#define CLAIM(condition, text) if (!(condition)) __builtin_puts(text)

#define VALUE(name, bits, is_negative) \
  CLAIM((unsigned long)(name) == bits && ((name) < (__typeof__(name))0) == is_negative, #name)

#define LAYOUT(type, size, alignment) CLAIM(sizeof(type) == size && _Alignof(type) == alignment, #type)

#define OFFSET(type, field, bits) CLAIM(__builtin_offsetof(type, field) * 8 == bits, #type "." #field)

#define BITS(type, field, first, width)                                      \
  do {                                                                       \
    static const union { type record; unsigned char bytes[sizeof(type)]; }   \
        probe = { .record.field = -1 };                                      \
    CLAIM(holds_only(probe.bytes, sizeof probe, first, width), #type "." #field); \
  } while (0)

/* Whether exactly the `width` bits from `first` on are set. */
static int holds_only(const unsigned char *bytes, int size, int first, int width) {
  for (int bit = 0; bit < size * 8; bit++)
    if ((bytes[bit / 8] >> bit % 8 & 1) != (bit >= first && bit < first + width))
      return 0;
  return 1;
}

int main(void) {
#include "claims.c"
}
