;; An enumerator that is written as an argument chooses an overload by its type, and is an integer to all else.
(include "../report.inc")
(c++-inline "#include <ios>
             #include <memory>
             enum class Color { Red, Green };
             enum Size { Small, Large };
             enum Byte : unsigned char { Low };
             constexpr Color favorite = Color::Green;
             int f(int) { return 1; }
             int f(Color) { return 2; }
             int f(const Size &) { return 3; }
             int f(std::ios::openmode) { return 4; }
             int narrow(int) { return 1; }
             int narrow(unsigned char) { return 2; }
             enum Mask : unsigned { None };
             int sign(int) { return 1; }
             int sign(unsigned) { return 2; }
             template <class T> int width(T) { return sizeof(T); }
             struct Pen {
               int kind, slots[2] = {};
               Size size = Small;
               Pen(int) : kind(1) {}
               Pen(Color) : kind(2) {}
               virtual ~Pen() {}
               virtual int set(int) { return 1; }
               virtual int set(Color) { return 2; }
               int only(Size own) { return own; }
               int operator+(int) const { return 1; }
               int operator+(Color) const { return 2; }
               int operator<<(int) const { return 1; }
               int operator<<(Color) const { return 2; }
               int operator()(int) const { return 1; }
               int operator()(Color) const { return 2; }
               int &operator[](int) { return slots[0]; }
               int &operator[](Color) { return slots[1]; }
               bool operator==(int) const { return false; }
               bool operator==(Color) const { return true; }
             };
             int operator*(int, const Pen &) { return 1; }
             int operator*(Color, const Pen &) { return 2; }
             int kind_of(Pen pen) { return pen.kind; }
             int draw(int) { return 1; }
             int draw(const Pen &pen) { return 10 * pen.kind; }
             struct Plain { Color color; int n; };
             std::unique_ptr<Pen> boxed() { return std::make_unique<Pen>(0); }")
(define alias f)
(show (f 0) (f Color::Red) (f Large) (f favorite) (alias Color::Red) (c-check (f Color::Red)) (f std::ios::app))
;> 1 2 3 2 2 2 4
(show (narrow Low) (narrow Small) (width Low) (kind_of Color::Red) (kind_of 0))
;> 2 1 1 2 1
(show (sign None) (sign Small) (draw Color::Red) (draw Small))
;> 2 1 20 1

(define pen (c-new Pen Color::Red #:size Large))
(show (.kind pen) (.size pen) (.kind (c-own (c++-new Pen Color::Red) c++-delete)) (.color (c-new Plain Color::Green Large)))
;> 2 1 2 1
(show (.set pen 0) (.set pen Color::Red) (Pen::set pen Color::Red) (.set (boxed) Color::Red) (.only pen Large))
;> 1 2 2 2 1
(set! (c-ref pen Color::Red) Large)
(show (+ pen 0) (+ pen Color::Red) (* Color::Red pen) (.operator<< pen Color::Red) (pen Color::Red) (= pen Color::Red))
;> 1 2 2 2 2 #t
(show (c-ref pen 0) (c-ref pen Color::Red))
;> 0 1

(define Quill (c++-subclass Pen ((set self n) (* 10 (c++-super self 'set Color::Red)))))
(define quill (c-new Quill Color::Red #:state Large))
(show (.kind quill) (c++-state quill) (.set quill 0))
;> 2 1 20

;; Anywhere else it is an integer, which is an `int` to an overload.
(define (same x) x)
(show (same Color::Green) (list Large) (+ Large 1) (f (same Color::Red)) (f (c-by-value (c-new Color 0))))
;> 1 (1) 2 1 2
(define-method (- (left Pen) (right <integer>)) (list 'scheme right))
(show (- pen Large))
;> (scheme 1)

;; Hot code chooses alike.
(show (do ((i 0 (+ i 1)) (sum 0 (+ sum (f i) (f Color::Red) (.set pen Color::Red) (.only pen Large)))) ((= i 20000) sum)))
;> 120000
(define (both pen) (+ (.set pen Color::Red) (f Large) (f Color::Green)))
(do ((i 0 (+ i 1))) ((= i 20000)) (both pen))
(show (both pen) (both (boxed)))
;> 7 7
