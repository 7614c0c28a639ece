;; An enumerator keeps its type from a call, a field or a variable that is never assigned.
(include "../report.inc")
(c++-inline "#include <memory>
             #include <sstream>
             #include <vector>
             enum class Color { Red, Green };
             enum Size { Small, Large };
             int paint(int n) { return 10 + n; }
             int paint(Color color) { return 20 + int(color); }
             int paint(Size size) { return 30 + size; }
             int plain(int n) { return n; }
             int plain(const char *) { return -1; }
             Color current = Color::Green;
             Color favorite() { return Color::Green; }
             Color pick(int) { return Color::Red; }
             int pick(double) { return 0; }
             struct Pen {
               Size size = Large;
               Color ink = Color::Red;
               const Color &color() const { return ink; }
               int set(int) { return 1; }
               int set(Color) { return 2; }
               int operator+(int) const { return 1; }
               int operator+(Size) const { return 2; }
             };
             struct Box { int size = 1; };")
(define pen (c-new Pen))
(show (paint (favorite)) (paint current) (paint (.size pen)) (paint (.color pen)) (.set pen (.ink pen)) (+ pen (.size pen)))
;> 21 21 31 20 2 2
(show (c-check (paint (favorite))) (c-check (paint Color::Red)) (paint (.size (c-new Box))) (paint (pick 0.5)))
;> 21 20 11 10

(define red Color::Red)
(define (inner)
  (define (use) (paint size))
  (define size (.size (begin (display "once ") pen)))
  (use))
(show (paint red) (let* ((one Color::Green) (other one)) (paint other)) (let ((color (.color pen))) (paint color)) (inner))
;> once 20 21 20 31

;; A variable that is assigned anywhere holds an integer throughout, and so does a parameter.
(define changing Color::Red)
(show (paint changing) (let ((own Color::Red)) (set! own 0) (paint own)) (do ((i Small (+ i 1)) (all '() (cons (paint i) all))) ((= i 3) all)))
;> 10 10 (12 11 10)
(set! changing 1)

;; Where no overload takes the enumeration, it is still an integer.
(define numbers (c-new "std::vector<int>"))
(define stream (c-new "std::ostringstream"))
(.push_back numbers (favorite))
(.operator<< stream (.size pen))
(.operator<< stream (favorite))
(show (plain (favorite)) (c++->list numbers) (.str stream) (+ (.size pen) 1) (list (favorite) red))
;> 1 (1) "11" 2 (1 0)

(show (do ((i 0 (+ i 1)) (sum 0 (+ sum (paint red) (paint (.size pen)) (.set pen (.color pen))))) ((= i 20000) sum)))
;> 1060000
(define (by-size object) (paint (.size object)))
(do ((i 0 (+ i 1))) ((= i 20000)) (by-size pen))
(show (by-size pen) (by-size (c-new Box)))
;> 31 11

;; A call that C++ would make is not ambiguous for an overload that takes an integer as an enumerator.
(c++-inline "int span(int, int) { return 1; }
             int span(Size, Size) { return 2; }
             int tags;
             struct Tag { Size size = Large; Tag() { tags++; } ~Tag() { tags--; } };")
(show (span (.size pen) 0) (span Large 0) (span Large (.size pen)))
;> 1 1 2

;; A top-level variable that has had the value of C++'s may be defined anew.
(define latest current)
(define (paint-latest) (paint latest))
(define latest 7)
(show (paint-latest))
;> 17

;; A closure does not keep the object that an enumerator came from.
(define painters (map (lambda (n) (let ((size (.size (c-new Tag)))) (lambda () (paint size)))) (make-list 100 0)))
(collect-garbage)
(show (< tags 10) ((car painters)))
;> #t 31
