;;; Formatted output.
