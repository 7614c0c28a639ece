/* Dispatch and closures for C, with no interpreter. Link with -lesh_kernel.
 *
 * A kernel maps a type and a selector to a method, which is any pointer. It knows nothing of the objects
 * themselves. Any thread may call these functions, and a lookup that it has made before takes no lock.
 * Names are UTF-8. A function that fails sets errno. */

#ifndef ESH_KERNEL_H
#define ESH_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct esh_kernel esh_kernel;
typedef struct esh_kernel_selector esh_kernel_selector;
typedef uint32_t esh_kernel_type;

/* The last ancestor of every other type. */
#define ESH_KERNEL_ROOT ((esh_kernel_type)0)
#define ESH_KERNEL_NO_TYPE ((esh_kernel_type)-1)

/* What a type asks when it has no method of its own, before it asks its ancestors. */
typedef struct {
    /* Gives the method for the selector of this name, or NULL. The answer stands until esh_kernel_forget. */
    void *(*resolve)(void *data, const char *selector);
    /* Runs when the kernel is freed, unless it is NULL. */
    void (*release)(void *data);
    void *data;
} esh_kernel_metaobject;

esh_kernel *esh_kernel_new(void);
void esh_kernel_free(esh_kernel *kernel);

/* Makes a type, with its ancestors in the C3 order. The metaobject is copied, and may be NULL. This gives
 * ESH_KERNEL_NO_TYPE if a parent is no type, or if the parents' orders contradict each other. */
esh_kernel_type esh_kernel_make_type(esh_kernel *kernel, const esh_kernel_type *parents, size_t count,
                                     const esh_kernel_metaobject *metaobject);
/* Whether `type` is `ancestor` or inherits from it. */
bool esh_kernel_is_a(esh_kernel *kernel, esh_kernel_type type, esh_kernel_type ancestor);

/* The selector of this name, which lives as long as the kernel; or NULL. */
const esh_kernel_selector *esh_kernel_intern(esh_kernel *kernel, const char *name);

/* Gives a type and its subtypes a method, or with NULL takes it back. Every thread's next lookup sees that. */
bool esh_kernel_define(esh_kernel *kernel, esh_kernel_type type, const esh_kernel_selector *selector, void *method);
/* Has the type's metaobject asked anew. */
bool esh_kernel_forget(esh_kernel *kernel, esh_kernel_type type);

/* The method of a type, or NULL. */
void *esh_kernel_lookup(esh_kernel *kernel, esh_kernel_type type, const esh_kernel_selector *selector);
/* The method that comes after that of `owner`, which is `type` or one of its ancestors; or NULL. */
void *esh_kernel_lookup_next(esh_kernel *kernel, esh_kernel_type type, esh_kernel_type owner,
                             const esh_kernel_selector *selector);

typedef struct esh_closure esh_closure;

/* Makes a function that calls `function` with `data` and then its own arguments, for interfaces that take a
 * function pointer and no data. Of those arguments, `integers` go in integer registers. This gives NULL if that
 * is more than 5. Any number may be reals. `function` must not return a struct of more than 16 bytes. */
esh_closure *esh_closure_new(void (*function)(void), void *data, unsigned integers);
/* That function, to be cast to its type. */
void (*esh_closure_function(const esh_closure *closure))(void);
/* A call that comes soon after this ends the process with a message. */
void esh_closure_free(esh_closure *closure);

#ifdef __cplusplus
}
#endif

#endif
