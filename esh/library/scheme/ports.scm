;;; Procedures over ports that call other procedures.
