;; Macros and records by value give in hot code what they give the first time, errors included.
;stress 5000
(include "../report.inc")
(c-inline "
struct screen { int width; short depth; double scale; };
struct display { struct screen *screens; struct screen own; };
#define WIDTH(d, n) ((&((struct display *)(d))->screens[n])->width)
#define SCALE(d) ((d)->own.scale)
#define MIX(a, b) (((a) << (b) | 1u) / (b) + ((a) < 0 ? -(a) : (char)(a)) * ((a) > 2 && !(b)))
#define SUM(a, b) ((a) + (b))
#define SHARE(a, b) ((long)(a) * 3000000000 / (b) % 7 + (~(a) >> 2))
struct display *open_display(void) {
    static struct screen screens[] = {{640}, {800}};
    static struct display one = {screens, {1, 2, 0.5}};
    return &one;
}
typedef struct { float x, y; signed char tag; short count; } mark;
mark make_mark(float x) { return (mark){x, 2 * x, -3, 300}; }
mark moved(mark m) { m.y += 1; m.count++; return m; }
int tag_at(const mark *m) { return m->tag; }
")

(define (results procedure trials)
  (map (lambda (arguments) (guard (problem (#t 'failed)) (apply procedure arguments))) trials))

(define-syntax check
  (syntax-rules ()
    ((_ (parameter ...) body (argument ...) ...)
     (let* ((procedure (lambda (parameter ...) body))
            (trials (list (list argument ...) ...))
            (cold (results procedure trials)))
       (do ((turn 0 (+ turn 1))) ((= turn 40000)) (apply procedure (car trials)))
       (show cold (equal? cold (results procedure trials)))))))

(define display-of-c (open_display))
(check (d n) (WIDTH d n) (display-of-c 1) (display-of-c 0) (#f 0) (display-of-c 0.5))
;> (800 640 failed failed) #t
(check (d) (SCALE d) ((c-new "struct display")) (display-of-c) (7))
;> (0.0 0.5 failed) #t
(check (a b) (MIX a b) (5 2) (-1 1) (5 0) (5 32) (5 -1) (-2147483648 1))
;> (10 4294967295 failed failed failed failed) #t
(check (a b) (SUM a b) (1 2) (2147483647 1) (4294967296 1) (1.5 1))
;> (3 failed 4294967297 2.5) #t
(check (a b) (SHARE a b) (9 2) (-9 2) (9 -2) (9 0))
;> (1 -2 -7 failed) #t

(check (x step)
       (let* ((first (make_mark x)) (second (moved first)) (count (+ step (.count second))))
         (set! (.tag first) 4)
         (list (.x second) (.y second) (.tag second) count (tag_at first) (tag_at second)))
       (1.5 1) (2.0 0.5))
;> ((1.5 4.0 -3 302 4 -3) (2.0 5.0 -3 301.5 4 -3)) #t
