;; A reference or a string that an override returns lives while C++ holds it, even past the next call.
(include "../report.inc")
(c++-inline "#include <string>
             struct Names {
               virtual ~Names() {}
               virtual const std::string &name(int) = 0;
               virtual const char *text(int) = 0;
               virtual const int &number(int) = 0;
               virtual void rest() = 0;
             };
             std::string firsts(Names &names) {
               const std::string &name = names.name(1);
               const char *text = names.text(1);
               const int &number = names.number(1);
               names.name(2), names.text(2), names.number(2), names.rest();
               return name + text + std::to_string(number);
             }")
(define Letters
  (c++-subclass Names
    ((name self n) (make-string 20 (integer->char (+ 96 n))))
    ((text self n) (make-string 3 (integer->char (+ 64 n))))
    ((number self n) n)
    ((rest self) (collect-garbage) (collect-garbage))))
(show (firsts (c-new Letters)))
;> "aaaaaaaaaaaaaaaaaaaaAAA1"
