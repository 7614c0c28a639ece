;;; Control: dynamic extents, exceptions, parameters, multiple values and evaluation.
