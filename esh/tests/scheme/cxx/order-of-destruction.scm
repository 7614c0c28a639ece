;; Of the objects that die together, one goes before what it points to, whichever was made first.
(include "../report.inc")
(c++-inline "#include <cstdlib>
             int pages_gone, misuses;
             struct Font { volatile int size = 12; ~Font() { size = -1; } };
             struct Style { const Font *font; };
             struct Page {
               const Font *font = nullptr;
               const Style *style = nullptr;
               volatile int *margin = nullptr;
               ~Page() {
                 pages_gone++;
                 misuses += (font && font->size != 12) + (style && style->font->size != 12) + (margin && *margin != 5);
               }
             };
             void look(const Page &) {}
             int *new_margin() { return new int(5); }
             void drop_margin(int *margin) { *(volatile int *)margin = 0; delete margin; }")
(define (try use)
  (set! pages_gone 0)
  (do ((i 0 (+ i 1))) ((= i 100))
    (let ((page (c-new Page)))
      (use page)
      (look page)))
  (collect-garbage)
  (list (>= pages_gone 90) misuses))
(show (try (lambda (page) (set! (.font page) (c-new Font))))
      (try (lambda (page) (set! (.style page) (c-new Style (c-new Font))))))
;> (#t 0) (#t 0)

;; So it does before an owned pointer, where both last until the end.
(define pages (list (c-new Page) (c-new Page)))
(define margins (map (lambda (page) (c-own (new_margin) drop_margin)) pages))
(for-each (lambda (page margin) (set! (.margin page) margin) (look page)) pages margins)
(set! pages_gone 0)
(atexit (lambda () (show (>= pages_gone 2) misuses)))
;> #t 0
