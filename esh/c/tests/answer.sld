(define-library (answer) (import (scheme base)) (export answer) (begin (define answer 42)))
