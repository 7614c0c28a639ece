;; A stream that a variable holds is flushed at the end, also after an error, and what C++ still holds is not destroyed.
;status 70
(c++-inline "#include <cstdio>
             #include <fstream>
             #include <map>
             void greet(std::ostream &out) { out << \"buffered\\n\"; }
             struct Index { std::map<int, int> map{{1, 2}}; ~Index() { std::puts(\"index\"); } };
             void look(const Index &) {}
             struct Plugin { volatile int mark = 7; ~Plugin() { mark = 0; } };
             struct Registry { Plugin *plugin; ~Registry() { std::printf(\"%d\\n\", plugin->mark); } } registry;
             void enrol(Plugin *plugin) { registry.plugin = plugin; }")
(define out (c-new std::ofstream "/dev/stdout" std::ios_base::app))
(define index (c-new Index))
(define plugin (c-new Plugin))
(greet out)
(look index)
(enrol plugin)
(error "the end")
;> buffered
;> index
;> 7
