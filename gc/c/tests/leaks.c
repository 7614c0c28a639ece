/* Leaks some megabytes in small blocks from some threads, keeps other blocks in awkward places, and prints
   the peak of resident memory in megabytes. It knows nothing of the collector. */

#include "check.h"

#include <dlfcn.h>
#include <signal.h>

enum { KEPT_BYTES = 48, PAGE = 4096 };

static size_t bytes_per_thread;

static char *new_kept(void) { return memset(opaque(malloc(KEPT_BYTES)), 'k', KEPT_BYTES); }

static void check_kept(const char *block) {
    for (int index = 0; index < KEPT_BYTES; index++) assert(block[index] == 'k');
}

/* Short lists, with a large block now and then, while other blocks are properly freed. */
static void *leak(void *unused) {
    static __thread char *volatile in_thread_local;
    char *on_stack = new_kept(), *recent[64] = {0};
    void **list = NULL;
    in_thread_local = new_kept();
    for (size_t leaked = 0, step = 0; leaked < bytes_per_thread; step++) {
        size_t bytes = step % 50000 == 0 ? 40000 + step % 7 * MEGABYTE : 16 + step * 37 % 500;
        void **node = opaque(malloc(bytes));
        *node = step % 100 ? list : NULL;
        list = node;
        leaked += bytes;
        if (step % 64 == 0) {
            char **slot = &recent[step / 64 % 64];
            if (*slot) check_kept(*slot), free(*slot);
            *slot = memset(malloc(step % 3 ? KEPT_BYTES : 70000 + step % 5 * 70000), 'k', KEPT_BYTES);
        }
    }
    check_kept(on_stack), check_kept(in_thread_local);
    return NULL;
}

static char **map_page(int sharing) {
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
}

int main(int count, char **arguments) {
    assert(count == 3);
    int thread_count = atoi(arguments[2]);
    bytes_per_thread = atol(arguments[1]) * MEGABYTE / thread_count;

    char **mapped = map_page(MAP_PRIVATE), **shared = map_page(MAP_SHARED), **sealed = map_page(MAP_PRIVATE);
    char **guarded = valloc(3 * PAGE);
    mapped[0] = new_kept(), mapped[1] = new_kept() + 20, mapped[2] = new_kept() + KEPT_BYTES;
    *shared = new_kept(), *sealed = new_kept(), guarded[PAGE / sizeof *guarded] = new_kept();
    mprotect(sealed, PAGE, PROT_READ), mprotect(guarded, PAGE, PROT_NONE);
    stack_t alternate = {.ss_sp = memset(malloc(20000), 'k', KEPT_BYTES), .ss_size = 20000};
    assert(sigaltstack(&alternate, NULL) == 0);
    alternate.ss_sp = NULL;
    setenv("KEPT", "value", 1);
    printf("peak ");
    assert(dlopen("libm.so.6", RTLD_NOW));

    /* The second round reuses the cached stacks of the first. */
    bytes_per_thread /= 2;
    for (int round = 0; round < 2; round++) {
        pthread_t threads[thread_count];
        for (int index = 1; index < thread_count; index++) pthread_create(&threads[index], NULL, leak, NULL);
        pid_t child = fork();
        if (child == 0) {
            bytes_per_thread = 200 * MEGABYTE;
            leak(NULL);
            _exit(0);
        }
        leak(NULL);
        assert_child_succeeds(child);
        for (int index = 1; index < thread_count; index++) pthread_join(threads[index], NULL);
    }

    check_kept(mapped[0]), check_kept(mapped[1] - 20), check_kept(mapped[2] - KEPT_BYTES);
    check_kept(*shared), check_kept(*sealed), check_kept(guarded[PAGE / sizeof *guarded]);
    sigaltstack(NULL, &alternate), check_kept(alternate.ss_sp);
    assert(strcmp(getenv("KEPT"), "value") == 0 && dlsym(dlopen("libm.so.6", RTLD_NOW), "cos"));
    printf("%zu\n", peak_megabytes());
}
