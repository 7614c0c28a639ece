/* Threads that hold a pointer or wait in a system call while the test collects. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <termios.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* Holders. Each gets the complement of a pointer, sets `*phase` to 1 once it holds the pointer itself, and
   returns when the phase is 2. */

static void linger(atomic_int *phase) {
    for (*phase = 1; *phase != 2;) usleep(500);
}

void hold_in_register(uintptr_t hidden, atomic_int *phase) {
    __asm__ volatile("not %0; movl $1, (%1); 1: pause; cmpl $2, (%1); jne 1b" : "+r"(hidden) : "r"(phase));
}

void hold_in_vector_register(uintptr_t hidden, atomic_int *phase) {
    __asm__ volatile("movq %0, %%xmm9; pcmpeqd %%xmm8, %%xmm8; pxor %%xmm8, %%xmm9;"
                     "movl $1, (%1); 1: pause; cmpl $2, (%1); jne 1b"
                     :
                     : "r"(hidden), "r"(phase)
                     : "xmm8", "xmm9");
}

void hold_on_stack(uintptr_t hidden, atomic_int *phase) {
    volatile uintptr_t pointer = ~hidden;
    linger(phase);
    (void)pointer;
}

void hold_with_signals_blocked(uintptr_t hidden, atomic_int *phase) {
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    hold_on_stack(hidden, phase);
}

void hold_in_thread_local(uintptr_t hidden, atomic_int *phase) {
    static __thread volatile uintptr_t pointer;
    pointer = ~hidden;
    linger(phase);
    pointer = 0;
}

void hold_in_key(uintptr_t hidden, atomic_int *phase) {
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, (void *)~hidden);
    linger(phase);
    pthread_key_delete(key);
}

/* Calls `body` on another stack. */
void switch_stack(void *stack, size_t bytes, void (*body)(atomic_int *), atomic_int *phase) {
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    there.uc_link = &here;
    makecontext(&there, (void (*)(void))(body ? body : linger), 1, phase);
    swapcontext(&here, &there);
}

void hold_under_coroutine(uintptr_t hidden, atomic_int *phase) {
    volatile uintptr_t pointer = ~hidden;
    void *stack = calloc(1, 1 << 16);
    switch_stack(stack, 1 << 16, linger, phase);
    free(stack);
    (void)pointer;
}

/* Blocks even the signals that the C library reserves. */
void be_deaf(uintptr_t unused, atomic_int *phase) {
    uint64_t all = ~0ull, old;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    linger(phase);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof all);
}

/* Results. The test deals only in their complements. */

static atomic_int ending_thread;

static void *reveal(void *hidden) {
    ending_thread = gettid();
    return (void *)~(uintptr_t)hidden;
}

/* Gives a thread that has ended, and that the kernel has forgotten. */
pthread_t end_with(uintptr_t hidden, _Bool has_own_stack) {
    enum { BYTES = 1 << 18 };
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (has_own_stack) {
        void *stack = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_setstack(&attributes, stack, BYTES);
    }
    ending_thread = 0;
    pthread_create(&thread, &attributes, reveal, (void *)hidden);
    pthread_attr_destroy(&attributes);
    while (!ending_thread || tgkill(getpid(), ending_thread, 0) == 0) usleep(500);
    return thread;
}

uintptr_t join_hidden(pthread_t thread) {
    void *result;
    pthread_join(thread, &result);
    return ~(uintptr_t)result;
}

/* Waits. Each returns 0 if it timed out in the way that its manual says, and otherwise the error. */

#define TIME(milliseconds) (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}
#define TIMEVAL(milliseconds) (struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}

static int outcome(long result, int timeout_error) { return result == 0 || errno == timeout_error ? 0 : errno; }

static struct timespec from_now(long milliseconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + milliseconds * 1000000;
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

int wait_poll(long time) { return outcome(poll(NULL, 0, time), 0); }
int wait_ppoll(long time) { return outcome(ppoll(NULL, 0, &TIME(time), NULL), 0); }
int wait_pselect(long time) { return outcome(pselect(0, NULL, NULL, NULL, &TIME(time), &(sigset_t){0}), 0); }
int wait_nanosleep(long time) { return outcome(nanosleep(&TIME(time), NULL), 0); }
int wait_raw_nanosleep(long time) { return outcome(syscall(SYS_nanosleep, &TIME(time), NULL), 0); }

int wait_select(long time) {
    struct timeval left = TIMEVAL(time);
    return select(0, NULL, NULL, NULL, &left) ? errno : left.tv_sec || left.tv_usec ? ERANGE : 0;
}

int wait_until(long time) {
    struct timespec deadline = from_now(time);
    return clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL);
}

int wait_epoll(long time) {
    int set = epoll_create1(0), result = outcome(epoll_wait(set, &(struct epoll_event){0}, 1, time), 0);
    close(set);
    return result;
}

int wait_sem_timedwait(long time) {
    sem_t semaphore;
    struct timespec deadline = from_now(time);
    sem_init(&semaphore, 0, 0);
    return outcome(sem_timedwait(&semaphore, &deadline), ETIMEDOUT);
}

int wait_sigtimedwait(long time) { return outcome(sigtimedwait(&(sigset_t){0}, NULL, &TIME(time)), EAGAIN); }

static int wait_on_socket(long time, int uses_read) {
    int ends[2];
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &TIMEVAL(time), sizeof(struct timeval));
    int result = outcome(uses_read ? read(ends[0], &byte, 1) : recvfrom(ends[0], &byte, 1, 0, NULL, NULL), EAGAIN);
    close(ends[0]);
    close(ends[1]);
    return result;
}

int wait_read(long time) { return wait_on_socket(time, 1); }
int wait_recvfrom(long time) { return wait_on_socket(time, 0); }

/* Opens the master and the slave of a terminal whose reads time out, rounded up to tenths of a second. */
static void open_terminal(int ends[2], long time) {
    struct termios settings;
    char name[64];
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(ends[0]);
    ptsname_r(ends[0], name, sizeof name);
    ends[1] = open(name, O_RDWR | O_NOCTTY);
    tcgetattr(ends[1], &settings);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = 0;
    settings.c_cc[VTIME] = (time + 99) / 100;
    tcsetattr(ends[1], TCSANOW, &settings);
}

static int wait_on_terminal(long time, int end) {
    int ends[2];
    char byte;
    open_terminal(ends, time);
    int result = outcome(read(ends[end], &byte, 1), 0);
    close(ends[0]);
    close(ends[1]);
    return result;
}

int wait_terminal(long time) { return wait_on_terminal(time, 1); }

/* These end only by a signal. */

int wait_pause(long unused) { return outcome(pause(), 0); }
int wait_sigsuspend(long unused) { return outcome(sigsuspend(&(sigset_t){0}), 0); }
int wait_untimed_read(long unused) { return wait_on_socket(0, 1); }
int wait_terminal_master(long unused) { return wait_on_terminal(100, 0); }

int wait_sem_wait(long unused) {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    return outcome(sem_wait(&semaphore), 0);
}

static void ignore(int signal) {}

void catch_user_signal(void) { sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL); }

/* Transfers. Each side makes one call for all of the data. */

enum { HALF = 1 << 21 };
static char sent[2 * HALF], received[2 * HALF];

static void *send_late(void *socket) {
    usleep(20000);
    struct iovec parts[] = {{sent, HALF - 1}, {sent + HALF - 1, 1}};
    return (void *)(writev((intptr_t)socket, parts, 2) + write((intptr_t)socket, sent + HALF, HALF));
}

int transfer(long unused) {
    int ends[2];
    pthread_t sender;
    void *sent_count;
    for (int index = 0; index < 2 * HALF; index++) sent[index] = index % 251;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_create(&sender, NULL, send_late, (void *)(intptr_t)ends[1]);
    usleep(60000);
    ssize_t count = recv(ends[0], received, HALF + 5, MSG_WAITALL);
    usleep(40000);
    count += recv(ends[0], received + HALF + 5, HALF - 5, MSG_WAITALL | (count == HALF + 5 ? 0 : MSG_DONTWAIT));
    close(ends[0]);
    pthread_join(sender, &sent_count);
    close(ends[1]);
    return count == 2 * HALF && sent_count == (void *)count && !memcmp(sent, received, count) ? 0 : EIO;
}

int read_devices(long unused) {
    static char data[16 << 20];
    struct iovec parts[] = {{data, 5}, {data + 5, sizeof data - 5}};
    const char *paths[] = {"/dev/urandom", "/dev/zero"};
    int is_whole = getrandom(data, sizeof data, 0) == sizeof data;
    for (int index = 0; index < 2; index++) {
        int device = open(paths[index], O_RDONLY);
        is_whole &= read(device, data, sizeof data) == sizeof data;
        is_whole &= readv(device, parts, 2) == sizeof data;
        is_whole &= pread(device, data, sizeof data, 0) == sizeof data;
        close(device);
    }
    return is_whole && !data[0] && !memcmp(data, data + 1, sizeof data - 1) ? 0 : EIO;
}

static atomic_int has_handled;

static void note_signal(int signal) { has_handled = 1; }

static void *read_one(void *terminal) {
    char byte = 0;
    return (void *)(intptr_t)(read((intptr_t)terminal, &byte, 1) == 1 ? byte : 0);
}

/* A handler that asks for restarts runs during a timed read, which still gets the input that follows. */
int type_after_signal(long unused) {
    int ends[2];
    pthread_t reader;
    void *byte;
    open_terminal(ends, 10000);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    pthread_create(&reader, NULL, read_one, (void *)(intptr_t)ends[1]);
    usleep(100000);
    pthread_kill(reader, SIGUSR2);
    for (int tries = 0; tries < 50 && !has_handled; tries++) usleep(100000);
    usleep(100000);
    int is_typed = has_handled && write(ends[0], "x", 1) == 1;
    pthread_join(reader, &byte);
    close(ends[0]);
    close(ends[1]);
    return is_typed && byte == (void *)'x' ? 0 : EIO;
}

/* A read that has some of its VMIN bytes. */

void open_gathering_terminal(int ends[2], int least_bytes, long time) {
    struct termios settings;
    open_terminal(ends, time);
    tcgetattr(ends[1], &settings);
    settings.c_cc[VMIN] = least_bytes;
    tcsetattr(ends[1], TCSANOW, &settings);
}

void await_queued(int terminal, int bytes) {
    for (int queued; ioctl(terminal, FIONREAD, &queued) == 0 && queued != bytes;) usleep(500);
}

void catch_with_restart(int signal) {
    sigaction(signal, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
}

/* The C library's own uses of its signals. */

static void note_cleanup(int **flag) { **flag = 1; }

static void *sleep_until_cancelled(void *has_cleaned_up) {
    __attribute__((cleanup(note_cleanup))) int *flag = has_cleaned_up;
    sleep(100);
    return NULL;
}

int cancel_a_sleeper(long time) {
    pthread_t sleeper;
    void *result;
    int has_cleaned_up = 0;
    pthread_create(&sleeper, NULL, sleep_until_cancelled, &has_cleaned_up);
    usleep(time * 1000);
    pthread_cancel(sleeper);
    pthread_join(sleeper, &result);
    return result == PTHREAD_CANCELED && has_cleaned_up ? 0 : ECANCELED;
}

int set_user_often(long count) {
    while (count--)
        if (setuid(getuid())) return errno;
    return 0;
}

static void *allocate_briefly(void *unused) {
    for (int bytes = 1; bytes < 1 << 20; bytes += bytes / 2 + 1) {
        void *volatile block = malloc(bytes);
        free(block);
    }
    return NULL;
}

int start_many_threads(long count) {
    pthread_attr_t attributes;
    cpu_set_t processors;
    /* With an affinity, a new thread waits for its creator's lock while all of its signals are blocked. */
    sched_getaffinity(0, sizeof processors, &processors);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof processors, &processors);
    while (count--) {
        pthread_t threads[2];
        pthread_create(&threads[0], NULL, allocate_briefly, NULL);
        pthread_create(&threads[1], &attributes, allocate_briefly, NULL);
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
    }
    return pthread_attr_destroy(&attributes);
}
