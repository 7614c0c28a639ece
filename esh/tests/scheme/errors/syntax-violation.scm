(define-syntax (named form)
  (syntax-case form () ((_ name) (syntax-violation #f "not a name" form #'name))))
(named
  "text")
;status 70
;! named: not a name: "text"
;! syntax-violation.scm:4:3
