;; An object lives on if a function was given a reference to it, and kept the address.
(include "../report.inc")
(c++-inline "#include <vector>
             struct Font { volatile int size = 12; ~Font() { size = -1; } };
             struct Page {
               std::vector<const Font *> fonts;
               void use(const Font &font) { fonts.push_back(&font); }
               int total() const { int sum = 0; for (auto font : fonts) sum += font->size; return sum; }
             };
             Page loose;
             void use_loosely(const Font &font) { loose.use(font); }
             struct Desk { int operator<<(const Font &font) const { loose.use(font); return 0; } };
             std::vector<const std::vector<int> *> lists;
             void remember(const std::vector<int> &list) { lists.push_back(&list); }
             long sum_of_lists() { long sum = 0; for (auto list : lists) sum += list->at(0); return sum; }")
(define page (c-new Page))
(do ((i 0 (+ i 1))) ((= i 50)) (.use page (c-new Font)))
(collect-garbage)
(collect-garbage)
(show (.total page))
;> 600

;; So it does in native code, and for a free function, an operator and a container.
(define desk (c-new Desk))
(do ((i 0 (+ i 1))) ((= i 500))
  (use_loosely (c-new Font))
  (.operator<< desk (c-new Font))
  (remember (c-new "std::vector<int>" '(2))))
(collect-garbage)
(collect-garbage)
(show (.total loose) (sum_of_lists))
;> 12000 1000
