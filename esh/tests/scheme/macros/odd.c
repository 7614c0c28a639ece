#include "odd.h"

int depth = 3;
struct box boxes[3];

int halve(int number, int *rest) { *rest = number % 2; return number / 2; }
int apply(int (*function)(int), int argument) { return function(argument); }
