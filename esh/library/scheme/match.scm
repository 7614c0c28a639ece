;;; Pattern matching.
