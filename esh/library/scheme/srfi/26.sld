;;; SRFI 26: procedures with some arguments filled in.

(define-library (srfi 26)
  (import (scheme base))
  (export cut cute)
  (begin
    (define-syntax cut
      (syntax-rules ()
        ((_ procedure slot ...) (fill-slots #f () () () procedure slot ...))))

    (define-syntax cute
      (syntax-rules ()
        ((_ procedure slot ...) (fill-slots #t () () () procedure slot ...))))

    ;; (fill-slots EARLY? BINDINGS PARAMETERS CALL SLOT ...), where EARLY? evaluates what is no slot at once.
    (define-syntax fill-slots
      (syntax-rules (<> <...>)
        ((_ early? bindings parameters call)
         (let bindings (lambda parameters call)))
        ((_ early? bindings (parameter ...) (part ...) <...>)
         (let bindings (lambda (parameter ... . rest) (apply part ... rest))))
        ((_ early? bindings parameters call <...> slot ...)
         (syntax-error "<...> must be the last slot of `cut` or `cute`"))
        ((_ early? bindings (parameter ...) (part ...) <> slot ...)
         (fill-slots early? bindings (parameter ... argument) (part ... argument) slot ...))
        ((_ #t (binding ...) parameters (part ...) expression slot ...)
         (fill-slots #t (binding ... (value expression)) parameters (part ... value) slot ...))
        ((_ #f bindings parameters (part ...) expression slot ...)
         (fill-slots #f bindings parameters (part ... expression) slot ...))))))
