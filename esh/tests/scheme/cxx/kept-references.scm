;; An object lives on if a method was given a `const` reference to it, and kept the address.
(include "../report.inc")
(c++-inline "#include <vector>
             struct Font { volatile int size = 12; ~Font() { size = -1; } };
             struct Page {
               std::vector<const Font *> fonts;
               void use(const Font &font) { fonts.push_back(&font); }
               int total() const { int sum = 0; for (auto font : fonts) sum += font->size; return sum; }
             };")
(define page (c-new Page))
(do ((i 0 (+ i 1))) ((= i 50)) (.use page (c-new Font)))
(collect-garbage)
(collect-garbage)
(show (.total page))
;> 600
