;;; Procedures over vectors and strings that call other procedures.
