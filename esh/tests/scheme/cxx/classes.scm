;; Names, fields, overloads and inheritance.
(include "../report.inc")
(c++-inline "
#define LIMIT (6 * 7)
#define NAME \"geometry\"
namespace geo {
enum Plain { ONE = 1, TWO };
enum class Color : unsigned char { Red, Blue = 200 };
constexpr double ratio = 1.5;
inline namespace v2 { int counter = 3; }
struct Point {
  double x = 1, y = 2;
  static int made;
  Point() { made++; }
  Point(double x, double y = 9) : x(x), y(y) { made++; }
  double sum() const { return x + y; }
  double &at(int index) { return index ? y : x; }
  void scale(double by) { x *= by, y *= by; }
  int which() { return 1; }
  int which() const { return 2; }
  static Point origin() { return {0, 0}; }
  const Point &frozen() const { return *this; }
  Point operator+(const Point &other) const { return {x + other.x, y + other.y}; }
  Point operator-() const { return {-x, -y}; }
  friend Point operator*(double by, Point point) { point.scale(by); return point; }
  friend bool operator==(const Point &a, const Point &b) { return a.x == b.x && a.y == b.y; }
  bool operator<(const Point &other) const { return sum() < other.sum(); }
  double operator()(double a, double b) const { return a * x + b * y; }
  double &operator[](int index) { return at(index); }
  void gone(int) = delete;
private:
  int secret = 5;
  void hidden() {}
};
int Point::made = 0;
double length(Point point) { return point.sum(); }
int pick(int) { return 1; }
int pick(long) { return 2; }
int pick(double) { return 3; }
int pick(const char *) { return 4; }
int pick(bool) { return 5; }
int pick(char) { return 6; }
int pick(Color) { return 7; }
int pick(Point *) { return 8; }
int tie(int, double) { return 1; }
int tie(double, int) { return 2; }
int narrow(short n) { return n; }
bool split(int n, int &half, int *rest) { half = n / 2, *rest = n % 2; return true; }
int missing(int);
int uses_missing() { return missing(1); }
void member(int Point::*) {}
}
struct Named { int id = 1; virtual ~Named() {} virtual int kind() { return 10; } int both() { return 1; } };
struct Sized { int size = 2; int twice() const { return 2 * size; } int both() { return 2; } };
struct Box : Named, Sized { int kind() override { return 20; } };
struct Holder { Sized *sized; };
int size_of(const Sized &sized) { return sized.size; }
struct Top { int top = 7; int get() { return top; } };
struct Left : virtual Top { int left = 8; };
struct Right : virtual Top { int right = 9; };
struct Bottom : Left, Right {};
int top_of(Top *top) { return top->top; }
int depth(Top &) { return 1; }
int depth(Left &) { return 2; }
")

(show LIMIT NAME geo::TWO geo::Plain::ONE geo::Color::Blue geo::ratio)
;> 42 "geometry" 2 1 200 1.5
(set! geo::counter (+ geo::counter 1))
(define p (c-new geo::Point 3))
(show geo::counter geo::Point::made (.x p) (.y p) (.sum (c-new "geo::Point" #:y 5)) (.sum (geo::Point::origin)))
;> 4 1 3.0 9.0 6.0 0.0
(.scale p 2)
(set! (.at p 1) 4)
(set! (c-ref p 0) 5)
(show (.at p 0) (c-ref p 1) (p 10 1) (geo::Point::sum p) (.sum (.origin p)) (geo::length 1))
;> 5.0 4.0 54.0 9.0 0.0 10.0
(show (.x (+ p p p)) (.y (- p)) (.x (* 2 p)) (= p (c-copy p)) (< p (* 2 p)) (> p p) (>= p p))
;> 15.0 -4.0 10.0 #t #t #f #t

(show (.which p) (.which (.frozen p)))
;> 1 2
(fails (.scale (.frozen p) 2))
;> .scale: no overload takes (const geo::Point, int); the candidates are:
;>   void scale(double by)
(show (map geo::pick (list 1 (expt 2 40) 1.5 "s" #t #f #\a (c-by-value (c-new geo::Color 0)) p)))
;> (1 2 3 4 5 5 6 7 8)
(fails (geo::tie 1 1))
;> geo::tie: the call with (int, int) is ambiguous; choose with (c-by-value (c-new TYPE x)) or c-cast; the candidates are:
;>   int tie(int, double)
;>   int tie(double, int)
(fails (geo::narrow 70000))
;> geo::narrow: argument 1 (n): expected short, from -32768 to 32767, got 70000
(fails (geo::narrow 1.5))
;> geo::narrow: no overload takes (double); the candidates are:
;>   int narrow(short n)
(show (call-with-values (lambda () (geo::split 7 &out &out)) list))
;> (#t 3 1)

(define (message thunk) (guard (problem (#t (error-object-message problem))) (thunk)))
(show (message (lambda () (.secret p))) (message (lambda () (.hidden p))))
;> ".secret: there is no field secret in this geo::Point *:" ".hidden: there is no field hidden in this geo::Point *:"
(fails (.gone p 1))
;> .gone: this is deleted: void gone(int) = delete
(fails (geo::uses_missing))
;> geo::uses_missing: no loaded library defines _ZN3geo7missingEi; name the one that does with #:link or -l
(fails (geo::member 1))
;> geo::member: no overload takes (int); the candidates are:
;>   void member(int geo::Point::*) (not imported: Scheme has no values of the type int geo::Point::*)

(define box (c-new Box #:size 6))
(define holder (c-new Holder box))
(define sized (c-cast "Sized *" box))
(show (.id box) (.size box) (.twice box) (size_of box) (.size (.sized holder)) (.size sized) (eqv? sized box)
      (eqv? (c-cast "Box *" sized) box) (.kind (c-cast "Named *" box)) (Sized::both box))
;> 1 6 12 6 6 6 #f #t 20 2
(fails (.both box))
;> .both: both Named and Sized have a member both; call Named::both, or use c-cast
(define bottom (c-new Bottom))
(set! (.top bottom) 70)
(show (.get bottom) (top_of bottom) (c-ref bottom 'top) (.right bottom) (top_of (c-cast "Right *" bottom)) (depth bottom))
;> 70 70 70 9 70 2
(define-method (describe (object Sized)) 'sized)
(show (describe box))
;> sized

;; These run often enough to be compiled, and then get other types.
(define (total object count argument)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (.twice object) (geo::pick argument) (.at p 0) (.x (.origin p))))) ((= i count) sum)))
(show (total box 6000 1) (total box 10 1.5) (total sized 10 (expt 2 40)) (total (c-new Sized) 10 #f))
;> 108000.0 200.0 190.0 140.0
(c-release box)
(fails (total box 1 1))
;> .twice: argument 1: this struct Box * has been released
