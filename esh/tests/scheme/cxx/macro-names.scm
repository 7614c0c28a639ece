;; A header's macros may have the names of the words in the prelude of generated code.
(include "../report.inc")
(c++-inline "
#define A 3
#define T 4
#define R 5
#define id 6
#define null 0
#define link 7
#define object 8
#define arguments 9
#define fail(reason) (-(reason))
#define PLUS_A(x) ((x) + A)
struct Counter {
  virtual ~Counter() {}
  virtual int step() { return T; }
};
inline int twice(Counter &counter) { return 2 * counter.step(); }")
(show A (PLUS_A 1) (fail R) (twice (c-new Counter)))
;> 3 4 -5 8
(show (twice (c-new (c++-subclass Counter ((step self) id)))))
;> 12
