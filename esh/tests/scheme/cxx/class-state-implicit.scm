;; A class that is imported again keeps the variables that its methods reach without naming the way.
(include "../report.inc")
(define-syntax twice
  (syntax-rules ()
    ((_ text class variable)
     (begin (c++-inline text) (.go (c-new class)) (c++-inline text) (.go (c-new class)) (show variable)))))
(twice "static int loops; struct Row { int a[1]; };
        inline int *begin(Row &r) { ++loops; return r.a; } inline int *end(Row &r) { return r.a + 1; }
        struct Walk { void go() { Row r{}; for (int x : r) (void)x; } };"
       Walk loops)
;> 2
(twice "static int news; struct Tag {};
        void *operator new(unsigned long n, Tag) { ++news; return ::operator new(n); }
        struct Maker { void go() { delete new (Tag{}) int; } };"
       Maker news)
;> 2
(twice "static int sums; struct Term {}; void operator+(Term, Term) { ++sums; }
        template <class T> void add(T t) { t + t; }
        struct Adder { void go() { add(Term{}); } };"
       Adder sums)
;> 2
(twice "static int ends; struct Guard { ~Guard() { ++ends; } }; inline Guard guard() { return {}; }
        struct Ender { void go() { guard(); } };"
       Ender ends)
;> 2
(twice "static int cleanups; inline void clean(int *) { ++cleanups; }
        struct Cleaner { void go() { __attribute__((cleanup(clean))) int x; } };"
       Cleaner cleanups)
;> 2
(twice "static int pokes; inline void poke() { ++pokes; } template <class T> constexpr auto action = poke;
        struct Poker { void go() { action<int>(); } };"
       Poker pokes)
;> 2
(twice "#include <utility>
        static int parts; struct One {}; template <std::size_t> int get(One) { return ++parts; }
        template <> struct std::tuple_size<One> { enum { value = 1 }; };
        template <> struct std::tuple_element<0, One> { using type = int; };
        struct Binder { void go() { auto [a] = One{}; } };"
       Binder parts)
;> 2
(twice "#include <algorithm>
        static int swaps; struct Card {}; template <class T> struct Deck {}; template <class T> void swap(Deck<T> &, Deck<T> &) { ++swaps; }
        struct Swapper { void go() { Deck<Card> d[2]; std::iter_swap(d, d + 1); } };"
       Swapper swaps)
;> 2
(twice "#include <unordered_set>
        static int hashes; enum class Id {}; template <> struct std::hash<Id> { size_t operator()(Id) const { ++hashes; return 0; } };
        struct Hasher { void go() { std::unordered_set<Id>().insert(Id{}); } };"
       Hasher hashes)
;> 2
