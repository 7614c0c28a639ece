;; The macros and the code of two libraries and a script take turns at one registry.
(define-library (registry)
  (export note add! noted)
  (import (scheme base) (esh))
  (begin
    (define all '())
    (define (add! name) (set! all (cons name all)))
    (define (noted) (reverse all))
    (define-syntax (note form) (add! (cadr (syntax->datum form))) (length all))))

(import (registry))
(add! 'script)

(define-library (user)
  (export place)
  (import (scheme base) (registry))
  (begin (add! 'body) (define place (note library))))

(import (user))
(display (list place (note last) (noted)))
(newline)
;> (2 4 (script library body last))
