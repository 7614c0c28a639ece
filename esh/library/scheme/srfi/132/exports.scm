;;; The names of SRFI 132.

(export
 ;; Sorting and merging
 list-sorted? vector-sorted? list-sort list-sort! list-stable-sort list-stable-sort! vector-sort
 vector-sort! vector-stable-sort vector-stable-sort! list-merge list-merge! vector-merge vector-merge!
 ;; Duplicates
 list-delete-neighbor-dups list-delete-neighbor-dups! vector-delete-neighbor-dups
 vector-delete-neighbor-dups!
 ;; Selecting
 vector-find-median vector-find-median! vector-select! vector-separate!)
