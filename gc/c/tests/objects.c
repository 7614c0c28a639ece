/* Threads build trees of collected objects and keep some in every kind of root, with no call to free. */

#include "check.h"

#include <esh_gc.h>

struct tree {
    struct tree *left, *right;
    long *depth;
};

static struct tree *grow(int depth) {
    struct tree *tree = esh_gc_alloc(sizeof *tree);
    assert(tree && !tree->left && !tree->depth);
    tree->depth = esh_gc_alloc_data(depth == 9 ? 40000 : sizeof(long));
    *tree->depth = depth;
    if (depth > 0) tree->left = grow(depth - 1), tree->right = grow(depth - 1);
    return tree;
}

static void check(struct tree *tree, int depth) {
    assert(*tree->depth == depth);
    if (depth > 0) check(tree->left, depth - 1), check(tree->right, depth - 1);
}

static struct tree *volatile in_static;
static __thread struct tree *volatile in_thread_local;

static void *work(void *rounds) {
    struct tree *on_stack = grow(8), **in_block = opaque(malloc(sizeof *in_block));
    struct tree *just_past = opaque(grow(8) + 1);
    *in_block = grow(8);
    in_thread_local = grow(8);
    for (intptr_t round = 0; round < (intptr_t)rounds; round++) check(grow(12), 12);
    check(on_stack, 8), check(*in_block, 8), check(in_thread_local, 8), check(just_past - 1, 8);
    free(in_block);
    return NULL;
}

static void check_requests(void) {
    char *object = esh_gc_alloc_aligned(4096, 100);
    assert((uintptr_t)object % 4096 == 0 && esh_gc_base(object + 50) == object && esh_gc_size(object) >= 100);
    assert(esh_gc_alloc(0) != esh_gc_alloc(0) && !esh_gc_base(&object) && esh_gc_size(NULL) == 0);
    assert(!esh_gc_alloc_aligned(24, 8) && errno == EINVAL);
    assert(!esh_gc_alloc((size_t)1 << 46) && errno == ENOMEM);
    errno = 0;
    assert(!esh_gc_alloc_data(SIZE_MAX) && errno == ENOMEM);
}

/* Memory runs out, and comes back once the objects are dropped. */
static void check_exhaustion(void) {
    enum { COUNT = 4096 };
    static void *volatile kept[COUNT];
    int count = 0;
    assert(setrlimit(RLIMIT_AS, &(struct rlimit){600 * MEGABYTE, 600 * MEGABYTE}) == 0);
    while (count < COUNT && (kept[count] = esh_gc_alloc_data(MEGABYTE))) count++;
    assert(count > 0 && count < COUNT && errno == ENOMEM);
    while (count > 0) kept[--count] = NULL;
    assert(esh_gc_alloc_data(MEGABYTE));
}

int main(void) {
    pthread_t threads[3];
    in_static = grow(8);
    for (int index = 0; index < 3; index++) pthread_create(&threads[index], NULL, work, (void *)300);
    for (int count = 0; count < 5; count++) {
        pid_t child = fork();
        if (child == 0) {
            work((void *)20);
            _exit(!esh_gc_collect());
        }
        assert_child_succeeds(child);
    }
    for (int index = 0; index < 3; index++) pthread_join(threads[index], NULL);
    check(in_static, 8);
    check_requests();

    assert(esh_gc_collect());
    struct esh_gc_statistics statistics = esh_gc_statistics();
    assert(statistics.allocated_bytes > 500 * MEGABYTE && statistics.live_bytes < 10 * MEGABYTE);
    assert(statistics.collections > 5 && statistics.longest_pause_nanoseconds < statistics.pause_nanoseconds);
    assert(peak_megabytes() < 100);
    check_exhaustion();
    puts("ok");
}
