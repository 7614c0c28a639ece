#include "keeper.h"
#include <stdlib.h>

static hook kept;
static struct { hook f; const char *tail; } *block;
static int locked, sum;

int apply_once(hook f, int n) { return f(n); }
int fire(int n) { return kept(n) + block->f(n); }
const char *kept_text(void) { return block->tail; }
int is_locked(void) { return locked; }
int last_sum(void) { return sum; }

void keep(hook in_static, hook in_heap, const char *text) {
  kept = in_static;
  block = malloc(sizeof *block);
  block->f = in_heap;
  block->tail = text + 5;
}

int sum_locked(int count, hook f) {
  locked = 1, sum = 0;
  for (int i = 0; i < count; i++) sum += f(i);
  locked = 0;
  return sum;
}
