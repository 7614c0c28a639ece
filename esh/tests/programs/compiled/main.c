#include <stdio.h>

#include "score.h"

static long step(long total, long item) { return total + item + score(""); }

int main(void) {
    printf("%g\n", mix((struct point){0.5, 0.25}, 1, 2, 3, 4, 5, 6, 7.0f, 8));
    printf("%d %ld\n", score("ab"), fold(10000, step));
    printf("%d\n", fail());
}
