/* Everything in esh.h. */

#include <esh.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "check.h"

static esh_context *esh;
static atomic_int finalized, is_running;

/* Whether `write` prints the value as this text, or it is an error with this in its message. It is released. */
static bool is(esh_value value, const char *text) {
    esh_value written = esh_write(esh, value);
    bool is_same = value.kind == ESH_ERROR ? text[0] == '!' && strstr(written.text, text + 1) : !strcmp(written.text, text);
    if (!is_same) fprintf(stderr, "got %s\n", written.text);
    esh_release(written);
    esh_release(value);
    return is_same;
}

static bool gives(const char *code, const char *text) { return is(esh_eval(esh, code), text); }

static void count_finalized(void *data) { free(data), finalized++; }

static esh_value first(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    return count ? arguments[0] : esh_error("nothing came");
}

static esh_value label(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    char text[32];
    snprintf(text, sizeof text, "%s%d", (char *)data, (int)arguments[0].integer);
    return esh_retain(esh_string(text));
}

static esh_value call(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    return esh_call(data ? esh : context, arguments[0], count - 1, arguments + 1);
}

static esh_value announce(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    is_running = 1;
    return esh_unspecified();
}

static void values(void) {
    esh_value items[] = {esh_boolean(true), esh_integer(INT64_MIN), esh_real(1.5), esh_string("\xc3\xa9"),
                         esh_symbol("s"), esh_bytes("a\0b", 3), esh_pointer(NULL), esh_variable("car"), esh_pointer(items)};
    esh_value list = esh_list(esh, 9, items), back[9];
    CHECK(is(esh_list(esh, 8, items), "(#t -9223372036854775808 1.5 \"\xc3\xa9\" s #u8(97 0 98) #f #<primitive car>)"));
    CHECK(esh_unpack(esh, list, 0, NULL).integer == 9 && esh_unpack(esh, list, 9, back).integer == 9);
    CHECK(back[0].boolean && back[1].integer == INT64_MIN && back[2].real == 1.5 && !strcmp(back[3].text, "\xc3\xa9"));
    CHECK(back[4].kind == ESH_SYMBOL && back[5].length == 3 && back[5].bytes[2] == 'b' && back[6].kind == ESH_BOOLEAN);
    CHECK(back[7].kind == ESH_OBJECT && back[8].kind == ESH_POINTER && back[8].pointer == items);
    CHECK(is(esh_call(esh, esh_variable("memq"), 2, (esh_value[]){back[3], esh_variable("undefined")}), "!undefined"));
    esh_value found = esh_call(esh, esh_variable("memq"), 2, (esh_value[]){back[3], list});
    CHECK(found.kind == ESH_OBJECT);
    for (int i = 0; i < 9; i++) esh_release(back[i]);
    esh_release(found), esh_release(list);

    esh_value two = esh_eval(esh, "(floor/ 7 2)");
    CHECK(esh_unpack(esh, two, 2, back).integer == 2 && back[0].integer == 3 && back[1].integer == 1);
    esh_release(two);
    CHECK(esh_define(esh, "x", esh_integer(4)).kind == ESH_UNSPECIFIED && esh_get(esh, "x").integer == 4);
    CHECK(is(esh_display(esh, esh_string("a")), "\"a\""));
}

static void errors(void) {
    esh_value error = esh_eval(esh, "(define (f) (car 5))\n(f)");
    CHECK(error.kind == ESH_ERROR && strstr(error.text, "<eval>:1:13: car") && esh_exit_status(error) == -1);
    esh_value report = esh_error_report(error);
    CHECK(strstr(report.text, "(define (f) (car 5))") && is(esh_error_kind(error), "wrong-type"));
    CHECK(is(esh_call(esh, esh_variable("list"), 1, &error), "!car") && is(esh_retain(error), "!car"));
    esh_release(report), esh_release(error);

    CHECK(is(esh_eval(NULL, "1"), "!NULL") && is(esh_eval(esh, NULL), "!NULL") && gives("\"\xff\"", "!utf-8"));
    CHECK(is(esh_list(esh, 1, NULL), "!NULL") && is(esh_define(esh, "x", esh_string(NULL)), "!NULL"));
    CHECK(is(esh_define(esh, "x", esh_of_kind(ESH_OBJECT, NULL, 0)), "!did not make"));
    CHECK(is(esh_run_file(esh, "no such file"), "!no such file") && is(esh_error_report(esh_integer(1)), "!no error"));
    CHECK(gives("(open-input-file \"x\")", "!not allowed") && gives("(exit 3)", "!not allowed"));
}

static void procedures(void) {
    esh_define_procedure(esh, "first", ESH_ANY_COUNT, first, NULL);
    esh_define_procedure(esh, "call", ESH_ANY_COUNT, call, NULL);
    esh_define_procedure(esh, "call-outer", ESH_ANY_COUNT, call, esh);
    CHECK(gives("(let ((s (string #\\a))) (list (eq? s (first s 2)) (first 1/2) (call + 1 2) (call-outer - 1)))", "(#t 1/2 3 -1)"));
    CHECK(gives("(first)", "!first: nothing came"));
    CHECK(gives("(list (guard (e (#t e)) (call raise 'up)) (call/cc (lambda (k) (call k 'out))))", "(up out)"));

    esh_value procedure = esh_procedure(esh, "label", 1, label, strdup("n"), count_finalized);
    CHECK(is(esh_call(esh, procedure, 1, (esh_value[]){esh_integer(7)}), "\"n7\""));
    CHECK(is(esh_call(esh, procedure, 0, NULL), "!label: expected 1 argument, got 0"));
    esh_release(procedure);
    CHECK(is(esh_procedure(esh, "none", 1, NULL, NULL, count_finalized), "!NULL") && finalized >= 1);
}

static void *call_elsewhere(void *function) { return (void *)((long (*)(long, double))function)(20, 2.5); }

static void function_pointers(void) {
    esh_value procedure = esh_eval(esh, "(lambda (n x) (exact (* n x)))");
    esh_value pointer = esh_function_pointer(esh, procedure, "int64_t (*)(size_t, double)");
    CHECK(pointer.kind == ESH_POINTER || is(pointer, ""));
    CHECK(is(esh_function_pointer(esh, procedure, "int"), "!type of a function"));
    esh_release(procedure), esh_release(pointer), esh_eval(esh, "(collect-garbage)");
    pthread_t thread;
    void *result;
    CHECK(!pthread_create(&thread, NULL, call_elsewhere, pointer.pointer) && !pthread_join(thread, &result));
    CHECK(((int64_t (*)(size_t, double))pointer.function)(2, 1.5) == 3 && (long)result == 50);
}

static esh_value count_of(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    esh_value counter = esh_unwrap(context, arguments[0], esh_variable("<counter>"));
    if (counter.kind == ESH_ERROR) return counter;
    int *place = counter.pointer, number = *place = count > 1 ? arguments[1].integer : *place;
    esh_release(counter);
    return esh_integer(number);
}

static esh_value lookup(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    ++*(int *)data;
    return strcmp(arguments[1].text, ".self") ? esh_boolean(false) : esh_variable("first");
}

static esh_value ancestors(esh_context *context, size_t count, const esh_value *arguments, void *data) {
    return esh_call(context, esh_variable("append"), 2, (esh_value[]){arguments[1], arguments[0]});
}

static void add(esh_value selector, size_t count, const esh_value *types, esh_body *body, unsigned flags) {
    esh_value procedure = esh_procedure(esh, "method", ESH_ANY_COUNT, body, NULL, NULL);
    CHECK(is(esh_add_method(esh, selector, count, types, procedure, flags), "#<unspecified>"));
    esh_release(procedure), esh_release(selector);
}

static void dispatch(void) {
    int *asked = calloc(1, sizeof *asked);
    esh_value metaobject = esh_metaobject(esh, lookup, ancestors, asked, count_finalized);
    esh_value counter = esh_define_class(esh, &(esh_class){.name = "<counter>", .has_data = true, .metaobject = metaobject});
    esh_value named = esh_define_class(esh, &(esh_class){"<named>", 1, &counter, (const char *[]){"name", NULL}});
    esh_value other = esh_define_class(esh, &(esh_class){.name = "<other>", .has_data = true});
    esh_value instance = esh_wrap(esh, named, calloc(1, sizeof(int)), count_finalized);
    esh_value stranger = esh_wrap(esh, other, NULL, NULL);
    esh_define(esh, "c", instance), esh_define(esh, "o", stranger);
    CHECK(is(esh_type_of(esh, instance), "#<type named>"));

    esh_value types[] = {counter, esh_string("int")};
    add(esh_selector(esh, ".count"), 1, types, count_of, 0);
    add(esh_setter(esh, esh_variable(".count")), 2, types, count_of, 0);
    add(esh_selector(esh, "call-object"), 1, types, count_of, ESH_METHOD_REST);
    add(esh_selector(esh, "+"), 2, types, count_of, 0);
    add(esh_selector(esh, "size"), 1, types, count_of, 0);
    add(esh_selector(esh, "size"), 1, &named, call, ESH_METHOD_NEXT);
    CHECK(gives("(set! (.count c) 5) (list (.count c) (c) (c 6) (size c) (+ c 7) (procedure? c))", "(5 5 6 6 7 #t)"));
    CHECK(gives("(size (make <counter> #:data (.data o)))", "!expected the data of a <counter>"));
    CHECK(gives("(size (make <counter> #:data 1))", "!c-data") && gives("(size (make <counter>))", "!unbound"));
    CHECK(is(esh_unwrap(esh, stranger, counter), "!#<type other>") && is(esh_wrap(esh, esh_integer(1), NULL, NULL), "!class"));

    *asked = 0;
    CHECK(gives("(eq? (.self (.self c)) c)", "#t") && *asked == 1 && gives("(.absent c)", "!no field absent"));
    esh_invalidate_methods(esh);
    CHECK(gives("(eq? (.self c) c)", "#t") && *asked == 3);
    CHECK(gives("(subtype? (specialize-class <counter> <other>) <other>)", "#t"));
    esh_value all[] = {metaobject, counter, named, other, instance, stranger};
    for (int i = 0; i < 6; i++) esh_release(all[i]);
}

static void *interrupt(void *context) {
    while (!is_running) sched_yield();
    esh_value refusal = esh_eval(context, "1");
    CHECK(refusal.kind == ESH_ERROR && strstr(refusal.text, "another thread"));
    esh_release(refusal);
    esh_interrupt(context);
    return NULL;
}

static bool fails_with(esh_context *context, const char *code, const char *kind) {
    esh_value error = esh_eval(context, code);
    bool is_that = is(esh_error_kind(error), kind);
    esh_release(error);
    return is_that && esh_eval(context, "(+ 1 2)").integer == 3;
}

static void options(void) {
    esh_context *timed = esh_new(&(esh_options){.time_limit_milliseconds = 300, .interpret_only = true});
    CHECK(fails_with(timed, "(let spin () (spin))", "time-limit"));
    esh_free(timed);

    esh_context *small = esh_new(&(esh_options){.allow = ESH_ALLOW_C | ESH_ALLOW_EXIT, .memory_limit_bytes = 20 << 20,
                                                .stack_limit_bytes = 1 << 20, .library_folders = (const char *[]){".", NULL}});
    CHECK(fails_with(small, "(make-vector 100000000 0)", "memory-limit"));
    CHECK(fails_with(small, "(let deep () (+ 1 (deep)))", "stack-limit"));
    CHECK(esh_eval(small, "(import (answer)) (+ answer (strlen \"abc\"))").integer == 45);
    esh_value ended = esh_eval(small, "(exit 3)"), foreign = esh_eval(small, "(list 1)");
    CHECK(esh_exit_status(ended) == 3 && is(esh_define(esh, "x", foreign), "!interpreter"));

    pthread_t thread;
    esh_define_procedure(small, "announce", 0, announce, NULL);
    CHECK(!pthread_create(&thread, NULL, interrupt, small));
    CHECK(fails_with(small, "(announce) (let spin () (spin))", "interrupted") && !pthread_join(thread, NULL));
    esh_free(small);
    esh_release(ended), esh_release(foreign);
}

static void leaks(void) {
    size_t before = 0;
    for (int round = 0; round < 3000; round++) {
        if (round % 100 == 0) esh_call(esh, esh_variable("collect-garbage"), 0, NULL);
        if (round == 1000) before = mallinfo2().uordblks;
        esh_release(esh_call(esh, esh_variable("first"), 1, (esh_value[]){esh_string("some text")}));
        esh_release(esh_call(esh, esh_variable("first"), 0, NULL));
    }
    esh_eval(esh, "(collect-garbage)");
    CHECK(mallinfo2().uordblks < before + 2000 * 32);
}

int main(void) {
    esh = esh_new(NULL);
    values(), errors(), procedures(), function_pointers(), dispatch(), options(), leaks();
    esh_free(esh);
    struct sigaction action;
    CHECK(finalized == 4 && !sigaction(SIGSEGV, NULL, &action) && action.sa_handler == SIG_DFL);
    puts(esh_version());
}
