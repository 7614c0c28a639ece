#include "jumper.h"
#include <setjmp.h>

static jmp_buf *innermost;

int protect(void (*body)(void)) {
  jmp_buf here, *outer = innermost;
  innermost = &here;
  int code = setjmp(here);
  if (!code) body();
  innermost = outer;
  return code;
}

void throw(int code) { longjmp(*innermost, code); }
