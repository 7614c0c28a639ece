#include "mylib.h"

#include <stdio.h>

void mylib_greet(const char *name) { printf("Hello, %s!\n", name); }
