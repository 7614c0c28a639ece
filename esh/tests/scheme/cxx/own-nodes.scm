;; An object that C++ was given a pointer to is destroyed, even if its own nodes point back at it.
(include "../report.inc")
(c++-inline "#include <list>
             #include <map>
             #include <unordered_map>
             #include <vector>
             int alive, misuses;
             struct Item { volatile int mark = 7; ~Item() { mark = 0; } };
             struct Index {
               std::map<int, int> map{{1, 2}};
               std::list<int> list{1};
               std::unordered_map<int, int> table{{1, 2}};
               std::vector<Item *> items;
               Index() { alive++; }
               ~Index() { alive--; for (Item *item : items) misuses += item->mark != 7; }
               void add(Item *item) { items.push_back(item); }
             };
             void look(Index *) {}
             struct Holder { Index *index; };
             std::vector<Holder *> holders;
             void hold(Index *index) { holders.push_back(new Holder{index}); }
             std::vector<std::list<int>::iterator> places;
             void point_into(Index *index) { places.push_back(index->list.begin()); }
             void let_go() { for (Holder *holder : holders) holder->index = nullptr; for (auto &place : places) place = {}; }")
(define (survivors use)
  (let ((before alive))
    (do ((i 0 (+ i 1))) ((= i 100)) (use (c-new Index)))
    (collect-garbage)
    (collect-garbage)
    (- alive before)))
(show (<= (survivors look) 10))
;> #t

;; What its nodes point to outlives it.
(show (<= (survivors (lambda (index) (look index) (.add index (c-new Item)))) 10) misuses)
;> #t 0

;; It lives while C++ can reach it or one of its nodes.
(show (>= (survivors hold) 90) (>= (survivors point_into) 90) (>= alive 200))
;> #t #t #t
(let_go)
(survivors look)
(show (<= alive 30))
;> #t

;; So it does while Scheme holds a plain pointer to one of its blocks.
(c++-inline "struct Part { struct Whole *whole; };
             struct Whole { Part *part = new Part{this}; volatile int mark = 7; ~Whole() { mark = 0; } };
             Part *part_of(Whole *whole) { return whole->part; }")
(define parts (map (lambda (n) (part_of (c-new Whole))) (make-list 20 0)))
(collect-garbage)
(collect-garbage)
(show (apply + (map .whole.mark parts)))
;> 140
