;; Lifetimes, exceptions, and subclasses written in Scheme.
(include "../report.inc")
(c++-inline "
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
static int live;
int alive() { return live; }
struct Counted {
  Counted *self = this;
  int value;
  Counted(int value = 0) : value(value) { if (value < 0) throw std::invalid_argument(\"negative\"); live++; }
  Counted(const Counted &other) : Counted(other.value) {}
  Counted &operator=(const Counted &other) { value = other.value; return *this; }
  ~Counted() { live -= self == this ? 1 : 1000; self = nullptr; }
  bool intact() const { return self == this; }
  Counted next() const { return value + 1; }
};
struct Parent { Counted child{5}; std::string name = \"anon\"; Counted &get() { return child; } };
int take(Counted counted) { return counted.intact() ? counted.value : -1; }
Counted *fresh() { return new Counted(3); }
struct Custom { const char *what() const { return \"custom\"; } };
void fail(int how) { Counted guard; if (how == 0) throw std::out_of_range(\"too far\"); if (how == 1) throw Custom(); throw 42; }
struct View { const char *start; View(const std::string &text) : start(text.c_str()) {} };

struct Shape {
  Counted counted;
  virtual ~Shape() {}
  virtual double area() const = 0;
  virtual std::string name(const std::string &prefix) const { return prefix + label; }
  virtual Counted grow(Counted from) { return from.next(); }
  virtual Shape *partner() { return this; }
  int run() { return step(); }
protected:
  explicit Shape(std::string label = \"shape\") : label(label) {}
  std::string label;
  virtual int step() { return 1; }
};
std::string describe(const Shape &shape) { Counted guard; return shape.name(\"a \") + std::to_string(int(shape.area())); }
Counted grown(Shape &shape) { return shape.grow(1); }
double partner_area(Shape *shape) { Counted guard; return shape->partner()->area(); }
struct Shelf {
  Shape *raw = nullptr;
  std::unique_ptr<Shape> unique;
  std::shared_ptr<Shape> shared;
  std::function<int(int)> function;
  double total() { return raw->area() + unique->area() + shared->area() + function(1); }
};
")

;; What a dead frame has left on the stack may keep an object, so each test makes many.
(define (survivors thunk)
  (let ((before (alive)))
    (do ((i 0 (+ i 1))) ((= i 100)) (thunk))
    (collect-garbage)
    (collect-garbage)
    (<= 0 (- (alive) before) 10)))
(define (change thunk) (let ((before (alive))) (thunk) (- (alive) before)))

(define one (c-new Counted 1))
(define two (.next one))
(define copy (c-copy two))
(show (alive) (take two) (take 8) (.intact two) (.intact copy) (alive))
;> 3 2 8 #t #t 3
(for-each c-release (list one two copy copy))
(define parent (c-new Parent #:name "root"))
(set! (.child parent) 9)
(show (alive) (.value (.get parent)) (.intact (.child parent)) (.name parent))
;> 1 9 #t "root"
(show (guard (problem (#t (error-object-message problem))) (c-release (.get (c-pin parent)))))
;> "c-release: this belongs to another object:"
(fails (c-array Counted 2))
;> c-array: struct Counted must be constructed, so it cannot be copied or kept in an array as C would; use c-new or a std::vector
(show (change (lambda () (c++-delete (fresh)) (c-release (c-own (fresh) c++-delete)) (c++-delete (c++-new Counted 4)))))
;> 0

(for-each (lambda (how) (fails (fail how))) '(0 1 2))
;> too far std::out_of_range
;> custom Custom
;> C++ threw an exception of type int
(show (change (lambda () (guard (problem ((eq? (.kind problem) 'c++-exception) #t)) (c-new Counted -1))))
      (change (lambda () (guard (problem (#t #t)) (fail 0)))))
;> 0 0

(define Square
  (c++-subclass Shape
    ((area self) (* (c++-state self) (c++-state self)))
    ((name self prefix) (string-append (c++-super self 'name prefix) " of "))
    ((grow self from) (.next (c++-super self 'grow from)))
    ((step self) (+ 10 (c++-super self 'step)))))
(define Cube (c++-subclass Square ((area self) (* 6 (c++-super self 'area)))))
(define square (c-new Square "square" #:state 3))
(show (describe square) (describe (c-new Cube #:state 1)) (.value (grown square)) (.run square)
      (c++-state (.partner square)))
;> "a square of 9" "a shape of 6" 3 11 3
(fails (c-new Shape))
;> c-new: Shape is abstract; derive from it with c++-subclass
(fails (c-new (c++-subclass Shape ((step self) 0))))
;> c-new: this subclass of Shape leaves pure virtual functions undefined:
;>   double area() const = 0
(fails (c++-subclass Shape ((area self extra) 0)))
;> c++-subclass: Shape has no virtual function area with 1 parameter after self to override; it has:
;>   double area() const = 0

(define broken (c-pin (c-new (c++-subclass Shape ((area self) (raise 'area)) ((partner self) (raise 'partner))
                               ((grow self from) (c-release from) (raise 'grow))))))
(define (caught thunk) (guard (problem ((symbol? problem) problem)) (thunk)))
(collect-garbage)
(show (map (lambda (use) (let ((before (alive))) (list (caught (lambda () (use broken))) (>= before (alive)))))
           (list describe partner_area grown)))
;> ((area #t) (partner #t) (grow #t))
(fails (describe (c-new (c++-subclass Shape ((area self) "wide")))))
;> the result of area: expected a real number for double, got "wide"

(define shelf (c-new Shelf))
(define (stock!)
  (set! (.raw shelf) (c-new Square #:state 1))
  (set! (.unique shelf) (c-new Square #:state 2))
  (set! (.shared shelf) (c-new Square #:state 3))
  (set! (.function shelf) (let ((more (list 99))) (lambda (n) (+ n (car more))))))
(stock!)
(define child (.get (c-new Parent)))
(define view (c-new View (make-string 40 #\x)))
(collect-garbage)
(collect-garbage)
(show (.total shelf) (.area (.unique shelf)) ((.function shelf) 2) (.intact child) (string-length (c-string (.start view))))
;> 114.0 4.0 101 #t 40
(set! (.unique shelf) square)
(set! (.unique shelf) #f)
(show (c-true? (.unique shelf)) (c-true? (.shared shelf)))
;> #f #t
(fails (.area square))
;> .area: argument 1: this subclass of Shape * has been released
(fails (.area (.unique shelf)))
;> .area: this std::unique_ptr<Shape> is empty
(show (survivors (lambda () (.next (c-new Counted)))) (survivors (lambda () (.get (c-new Parent)))) (survivors stock!))
;> #t #t #t
