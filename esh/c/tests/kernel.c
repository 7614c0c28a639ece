/* Everything in esh_kernel.h, with no interpreter. */

#include <errno.h>
#include <esh_kernel.h>
#include <string.h>

#include "check.h"

static int asked, released;

static void *resolve(void *data, const char *selector) { return asked++, strcmp(selector, "own") ? NULL : data; }
static void release(void *data) { released++; }

static int compare(int *sign, const int *left, const int *right) { return *sign * (*left - *right); }
static double mix(double *start, int a, double b, long c, float d, char e, short f, int g) { return *start + a + b + c + d + e + f + g; }

int main(void) {
    esh_kernel *kernel = esh_kernel_new();
    esh_kernel_type base = esh_kernel_make_type(kernel, NULL, 0, NULL);
    esh_kernel_type sides[] = {esh_kernel_make_type(kernel, &base, 1, NULL), esh_kernel_make_type(kernel, &base, 1, NULL)};
    esh_kernel_type both = esh_kernel_make_type(kernel, sides, 2, &(esh_kernel_metaobject){resolve, release, "meta"});
    const esh_kernel_selector *name = esh_kernel_intern(kernel, "name"), *own = esh_kernel_intern(kernel, "own");
    CHECK(name == esh_kernel_intern(kernel, "name") && !esh_kernel_lookup(kernel, both, name));
    CHECK(esh_kernel_is_a(kernel, both, base) && esh_kernel_is_a(kernel, base, ESH_KERNEL_ROOT) && !esh_kernel_is_a(kernel, base, both));

    CHECK(esh_kernel_define(kernel, base, name, "base") && esh_kernel_define(kernel, sides[1], name, "right"));
    CHECK(!strcmp(esh_kernel_lookup(kernel, both, name), "right") && !strcmp(esh_kernel_lookup_next(kernel, both, sides[1], name), "base"));
    CHECK(esh_kernel_define(kernel, sides[1], name, NULL) && !strcmp(esh_kernel_lookup(kernel, both, name), "base"));
    CHECK(!strcmp(esh_kernel_lookup(kernel, both, own), "meta") && esh_kernel_lookup(kernel, both, own) && asked == 2);
    CHECK(esh_kernel_forget(kernel, both) && esh_kernel_lookup(kernel, both, own) && asked == 3);

    CHECK(esh_kernel_make_type(kernel, (esh_kernel_type[]){base, both}, 2, NULL) == ESH_KERNEL_NO_TYPE && errno == EINVAL);
    CHECK(!esh_kernel_define(kernel, 99, name, "x") && !esh_kernel_lookup(kernel, both, NULL) && !esh_kernel_intern(kernel, "\xff"));
    esh_kernel_free(kernel);
    CHECK(released == 1);

    int sign = -1, numbers[] = {1, 3, 2};
    double start = 100;
    esh_closure *descending = esh_closure_new((void (*)(void))compare, &sign, 2);
    esh_closure *mixed = esh_closure_new((void (*)(void))mix, &start, 5);
    qsort(numbers, 3, sizeof(int), (int (*)(const void *, const void *))esh_closure_function(descending));
    CHECK(numbers[0] == 3 && numbers[1] == 2 && !esh_closure_new((void (*)(void))mix, NULL, 6));
    CHECK(((double (*)(int, double, long, float, char, short, int))esh_closure_function(mixed))(1, 2, 3, 4, 5, 6, 7) == 128);
    esh_closure_free(descending), esh_closure_free(mixed);
    puts("ok");
}
