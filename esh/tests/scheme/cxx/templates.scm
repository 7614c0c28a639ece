;; The standard library's containers, and templates that are compiled on demand.
(include "../report.inc")
(c++-inline "
#include <map>
#include <optional>
#include <string>
#include <vector>
int calls;
template <class T> T larger(T a, T b) { calls++; return a < b ? b : a; }
template <class T> T broken(T a) { return a.nothing(); }
template <class T> struct Stack {
  T items[4]; int size = 0;
  void push(const T &item) { items[size++] = item; }
  void bad() { items[0].nothing(); }
  const T *begin() const { return items; }
  const T *end() const { return items + size; }
};
int sum(const std::vector<int> &numbers) { int sum = 0; for (int n : numbers) sum += n; return sum; }
int sum(const std::vector<std::string> &words) { return -int(words.size()); }
std::vector<int> upto(int n) { std::vector<int> all; while (int(all.size()) < n) all.push_back(all.size()); return all; }
std::map<std::string, int> doubled(std::map<std::string, int> all) { for (auto &item : all) item.second *= 2; return all; }
std::optional<int> half(std::optional<int> n) { return n && *n % 2 == 0 ? std::optional(*n / 2) : std::nullopt; }
std::string_view tail(std::string_view text) { return text.substr(1); }
void greet(std::string *out, std::string name) { *out = \"hello \" + name; }
std::string raw() { return {\"\\xff\\0\", 2}; }
")

(define numbers (upto 3))
(.push_back numbers 10)
(set! (c-ref numbers 0) 5)
(show (c++->list numbers) (sum numbers) (sum '(1 2)) (sum #("a" "b" "c")) (.size numbers))
;> (5 1 2 10) 18 3 -3 4
(show (guard (problem (#t (error-object-irritants problem))) (c-ref numbers 4))
      (call/cc (lambda (return) (c++-for-each return numbers))))
;> (std::out_of_range) 5
(fails (sum '(1 2.5)))
;> sum: argument 1: element 1: no overload takes (std::vector<int>, double); the candidates are:
;>   add(int)
(define table (doubled '(("b" . 2) ("a" . 1))))
(set! (c-ref table "c") 7)
(show (c++->list table) (c-ref table "a") (.count table "z"))
;> (("a" . 2) ("b" . 4) ("c" . 7)) 2 0
(show (.value (half 8)) (c-ref (half 2)) (.has_value (half 3)) (c-true? (half #f)))
;> 4 1 #f #f
(show (tail "añb") (greet &out "you") (raw) (tail (bytevector 1 255)))
;> "ñb" "hello you" #u8(255 0) #u8(255)

(show (larger 2.5 1.5) (larger "a" "b") calls)
;> 2.5 "b" 2
(define (complains? pattern thunk)
  (guard (problem (#t (and (regexp-match pattern (error-object-message problem)) #t))) (thunk) #f))
(show (complains? "^broken: no overload takes \\(int\\): c-inline:8: [^\n]*\n[^\n]*T broken[^\n]*$" (lambda () (broken 1))))
;> #t
(define stack (c-new "Stack<double>"))
(.push stack 1)
(.push stack 2.5)
(show (c++->list stack) (.size stack))
;> (1.0 2.5) 2
(show (complains? "not imported: [^\n]*nothing[^\n]*$" (lambda () (.bad stack))))
;> #t
