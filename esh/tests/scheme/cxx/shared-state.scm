;; A later text shares the variables of an earlier one, however they are declared.
(include "../report.inc")
(c++-inline "extern \"C\" { int b = 0, c; int count() { static int n; return ++n; } }
             extern \"C\" int single = 0;
             struct S { static int zero() { return 0; } int n; } d;
             static struct { int n; } unnamed;
             int *const e = new int(0);
             const int limit = 3;
             int f{0}, g{0};
             void bump() { b++; c++; count(); single++; d.n++; unnamed.n++; ++*e; g++; }")
(c++-inline "int at(int i) { int all[] = {b, c, single, d.n, unnamed.n, *e, g, limit}; return all[i]; }
             int count_again() { return count(); }")
(bump)
(show (map at '(0 1 2 3 4 5 6 7)) (count_again) b (.n d) (c-ref e))
;> (1 1 1 1 1 1 1 3) 2 1 1 1

;; One that is defined again is another.
(c++-inline "extern \"C\" { double again = 1.5; }")
(show again)
;> 1.5
(c++-inline "extern \"C\" { int again = 7; }")
(show again)
;> 7

;; So is what has internal linkage, or comes of a macro, a template or a structured binding.
(c++-inline "#include <utility>
             int made = 0;
             struct Loud { int n = 0; Loud() { made++; } };
             namespace { int hidden; struct Secret { Loud loud; } secret; int ticket() { static int n; return ++n; } }
             #define COUNTER(name) static Loud name##_count; int name() { static int n; return ++n + name##_count.n++; }
             COUNTER(apples)
             #define PRIVATE static
             PRIVATE int quiet;
             template <class T> struct Box { static int n; static Loud loud; };
             template <class T> int Box<T>::n = 0;
             template <> int Box<char>::n = 10;
             template <class T> static T each;
             template <class T> Loud *const one = new Loud;
             template <class T> static int calls(T) { static int n; return ++n; }
             auto [left, right] = std::make_pair(Loud(), 5);
             static int late();
             int late() { static int n; return ++n; }
             struct Built { int n; Built(); };
             Built::Built() { static int count; n = ++count; }
             int by_lambda() { return calls([] {}); }
             static thread_local int mine = ++made;
             int started;
             __attribute__((constructor)) static void start() { started++; }
             void stir() {
               hidden++; secret.loud.n++; ticket(); apples(); quiet++; Box<int>::n++; Box<char>::n++; each<short>++;
               one<int>->n++; calls(0); left.n++; right++; late(); Built(); by_lambda(); mine++;
             }
             template <class T> T peek(T more) { return more + hidden + quiet + secret.loud.n; }")
(stir)
(define made-at-first made)
(c++-inline "#include <vector>
             std::vector<int> all() {
               return {hidden, secret.loud.n, ticket(), apples(), quiet, Box<int>::n, Box<char>::n, each<short>,
                       one<int>->n, calls(0), left.n, right, late(), Built().n, by_lambda(), mine, started};
             }")
(show (c++->list (all)))
;> (1 1 2 3 1 1 11 1 1 2 1 6 2 2 2 6 1)
(show (peek 0.5) (calls 0) right Box<int>::n made-at-first made)
;> 3.5 3 6 1 5 5

;; A text that replaces another starts afresh.
(c++-inline "struct Fresh { static inline int n = 1; template <class T> static int next(T) { static int m; return ++m + n++; } };
             int fresh() { return Fresh::next(0); }")
(show (fresh))
;> 2
(c++-inline "struct Fresh { static inline int n = 1; template <class T> static int next(T) { static int m; return ++m + n++; } };
             int fresh() { return 10 * Fresh::next(0); }")
(show (fresh))
;> 20

;; What cannot be shared is refused.
(c++-inline "static union { int whole; float real; };
             int set_whole(int n) { return whole += n; }")
(c++-inline "int get_whole() { return whole++; }
             int unrelated() { return 7; }")
(show (set_whole 3) (unrelated))
;> 3 7
(fails (get_whole))
;> get_whole: not imported: it would have a second copy of the variable whole, which only the import that defines it can use
