;;; Procedures over lists that call other procedures.
