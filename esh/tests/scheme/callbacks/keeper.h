typedef int (*hook)(int);

int apply_once(hook f, int n);
void keep(hook in_static, hook in_heap, const char *text);
int fire(int n);
const char *kept_text(void);
int sum_locked(int count, hook f);
int is_locked(void);
int last_sum(void);
