#pragma once
#include <stdio.h>
static int total;
int visits = 100;
__attribute__((constructor)) static void start(void) { total += 1000; }

#define WARN_ONCE(text) do { static int warned; if (!warned) { warned = 1; puts(text); } } while (0)
#define COMPLAIN WARN_ONCE
#define TALLY(x) ({ static double sum; total++; sum += (x); })
#define TICK() ({ static int ticks; total++; visits++; ++ticks; })
#define SERIAL ({ static int last; total++; ++last; })
#define LAST_NAME(text) ({ static const char *last; const char *old = last; last = (text); old != 0; })
#define SCALED(x) ({ static const int factors[] = {2, 3}; factors[1] * (x); })
